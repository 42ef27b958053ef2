//! A case, resolved: a model with valid parameters, and where it may run.

use std::fmt;

use spincheck_kernels::TRAJECTORY_VERSION;
use spincheck_kernels::backend::{Backend, Cpu, Device, InstructionSet, Tuning};
use spincheck_kernels::rng::{Rng, Seed};
use spincheck_models::{Ensemble, Facts, Model, Params, Setting, Setup, Value};
use spincheck_reports::{self as reports, Param, Record, Remark};

use crate::plan::CaseSpec;
use crate::{Error, Result};

/// A model lists its main keys first, and titles always name so many.
const MAIN_KEYS: usize = 4;
/// Roughly how many times as fast as scalar code a core is, and a large GPU with so many threads at work.
const CORE_GAIN: f64 = 15.0;
const GPU_GAIN: f64 = 5000.0;
const GPU_THREADS: f64 = 65_536.0;

#[derive(Clone)]
pub struct Case {
    pub model: &'static dyn Model,
    pub params: Params,
    pub runs: u32,
    pub facts: Facts,
    pub rng: Rng,
    pub backend: Option<Backend>,
    pub device: Option<String>,
    pub tuning: Tuning,
    pub slabs: u32,
    /// Whether it stands for one temperature of its ladder.
    pub is_rung: bool,
}

impl Case {
    /// Fills in what `spec` leaves open, with a `large` size or a small one, and refuses what the model cannot run.
    pub fn resolve(spec: &CaseSpec, large: bool, seed: Seed) -> Result<Self> {
        let model = spincheck_models::find(&spec.model)?;
        let read = |path: &str| std::fs::File::open(path).and_then(spincheck_readers::bonds);
        let params = Params::parse_with(model.about().keys, spec.set.iter().map(String::as_str), &read)?;
        let size = match &spec.size {
            Some(size) => size.0.clone(),
            None => vec![model.default_size(spec.scheme.as_deref(), large)?],
        };
        let runs = spec.runs.unwrap_or(1);
        let facts = model.configure(&size, runs, &params, spec.scheme.as_deref())?.facts();
        let rng = Rng { algorithm: spec.rng, seeding: spec.seeding, seed: spec.seed.map_or(seed, Seed) };
        if facts.needs_counter {
            rng.check_counted()?;
        }
        if facts.fixes_group_size && spec.group_size.is_some() {
            return Err(Error::Input("exact has work-groups of one size for this case; leave out --group-size".into()));
        }
        Ok(Self {
            facts,
            model,
            params,
            runs,
            rng,
            backend: spec.backend,
            device: spec.device.clone(),
            tuning: Tuning {
                threads: spec.threads.map(usize::from),
                instructions: spec.simd,
                portable: spec.portable,
                group_size: spec.group_size,
            },
            slabs: spec.slabs,
            is_rung: false,
        })
    }

    /// The same with another size, number of runs and scheme.
    pub fn reshaped(&self, size: &[u32], runs: u32, scheme: &str) -> Result<Self> {
        Ok(Self { facts: self.model.configure(size, runs, &self.params, Some(scheme))?.facts(), runs, ..self.clone() })
    }

    pub fn setup(&self) -> Result<Box<dyn Setup>> {
        self.model.configure(&self.facts.size, self.runs, &self.params, Some(&self.facts.scheme))
    }

    pub fn start(&self, device: &Device) -> Result<Box<dyn Ensemble>> {
        self.setup()?.start(device.open(self.tuning)?, self.rng, self.slabs)
    }

    /// Why its results are not to be trusted, as far as that is known beforehand.
    pub fn flaws(&self) -> impl Iterator<Item = Remark> {
        let scheme = format!("{} {}", self.model.about().name, self.facts.scheme);
        let flaws = [(scheme, self.facts.known_flaw), (crate::rng::name(self.rng), crate::rng::flaw(self.rng))];
        flaws.into_iter().filter_map(|(subject, flaw)| Some(Remark { subject, reason: flaw?.into() }))
    }

    /// The independent sets of systems in all runs, each of which has its own moments.
    pub fn units(&self) -> u32 {
        self.runs * self.facts.crowd.as_ref().map_or(1, |crowd| crowd.units)
    }

    pub fn systems(&self) -> f64 {
        f64::from(self.runs) * self.facts.crowd.as_ref().map_or(1.0, |crowd| crowd.systems)
    }

    /// The case at each of its temperatures, or else itself.
    pub fn rungs(&self) -> Vec<Self> {
        let at = |setting: &Setting| Self {
            params: self.params.with(std::slice::from_ref(setting)),
            is_rung: true,
            ..self.clone()
        };
        let rungs: Vec<_> = self.facts.crowd.iter().flat_map(|crowd| &crowd.rungs).map(at).collect();
        if rungs.is_empty() { vec![self.clone()] } else { rungs }
    }

    /// The updates of one step, over all runs.
    pub fn updates_per_step(&self) -> f64 {
        self.facts.updates_per_step * f64::from(self.runs)
    }

    /// A guess at the seconds that so many steps of so many runs take, from the speed of scalar code.
    pub fn seconds(&self, device: &Device, runs: f64, steps: f64) -> f64 {
        let workers = self.facts.workers as f64 / f64::from(self.runs) * runs;
        let gain = match device.backend {
            Backend::Cpu => CORE_GAIN * workers.min(self.tuning.threads.unwrap_or_else(Cpu::all_threads) as f64),
            _ if device.software => Cpu::all_threads() as f64,
            _ => GPU_GAIN * (workers / GPU_THREADS).min(1.0),
        };
        self.facts.updates_per_step * runs * steps / (self.facts.proof.1 * gain)
    }

    pub fn name_on(&self, device: &Device) -> String {
        Record::default().name_of(&self.on(device))
    }

    /// The case as a record holds it.
    pub fn on(&self, device: &Device) -> reports::Case {
        let on_cpu = device.backend == Backend::Cpu;
        let param = |value| match value {
            Value::Real(number) => Param::Number(number),
            Value::Wholes(list) if list.len() == 1 => Param::Number(list[0].into()),
            Value::Wholes(list) => Param::List(list.into_iter().map(f64::from).collect()),
            Value::Reals(list) => Param::List(list),
            Value::Choice(_) | Value::Bonds(_) => Param::Text(value.to_string()),
        };
        let lesser = self.model.about().keys.iter().zip(self.params.iter()).skip(MAIN_KEYS);
        let untouched =
            lesser.filter(|(key, (_, value))| key.default_value() == *value).map(|(key, _)| key.name.into());
        // A whole ladder has no one temperature.
        let idle = self
            .facts
            .crowd
            .iter()
            .filter_map(|crowd| crowd.rungs.first())
            .filter(|_| !self.is_rung)
            .map(|rung| rung.0.into());
        let digests = self.params.iter().filter_map(|(key, value)| match value {
            Value::Bonds(file) => Some((format!("{key}_digest"), Param::Text(format!("{:016x}", file.digest)))),
            _ => None,
        });
        reports::Case {
            untouched: untouched.chain(idle).collect(),
            model: self.model.about().name.into(),
            backend: device.backend.to_string(),
            device: device.name.clone(),
            software: device.software,
            scheme: self.facts.scheme.clone(),
            known_flaw: self.flaws().map(|flaw| flaw.reason).reduce(|all, flaw| format!("{all}; {flaw}")),
            size: self.facts.size.clone(),
            runs: self.runs,
            threads: if on_cpu { self.tuning.threads.unwrap_or_else(Cpu::all_threads) } else { 1 },
            ranks: 1,
            simd: on_cpu.then(|| self.tuning.instructions.unwrap_or_else(InstructionSet::widest).to_string()),
            slabs: self.slabs,
            portable: self.tuning.portable && device.backend == Backend::Wgpu,
            group_size: self.tuning.group_size.filter(|_| !on_cpu),
            rng: self.rng.algorithm.to_string(),
            seeding: self.rng.seeding.to_string(),
            seed: self.rng.seed.0,
            trajectory: TRAJECTORY_VERSION,
            params: self.params.iter().map(|(key, value)| (key.into(), param(value))).chain(digests).collect(),
        }
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let edges: Vec<_> = self.facts.size.iter().map(u32::to_string).collect();
        write!(f, "{} {} {}", self.model.about().name, self.facts.scheme, edges.join("x"))?;
        if self.rng == Rng::philox(self.rng.seed) { Ok(()) } else { write!(f, " under {}", crate::rng::name(self.rng)) }
    }
}
