//! `run`: a plan's steps go to a worker process, and each result to the folder as it comes. A step that hangs or crashes
//! thus costs only itself, and an interrupted run can go on.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use spincheck_kernels::backend::Backend;
use spincheck_reports::{Folder, Machine, Record, Remark, Unfinished};

use super::worker::{Order, Worker};
use super::{Common, Progress, fresh_folder};
use crate::plan::{Suite, named, values};
use crate::runner::given_or_drawn;
use crate::stored::in_file;
use crate::{Error, Plan, Prepared, Result, Settings, Status};

/// No step of a built-in suite takes nearly so long.
const SUITE_TIMEOUT: Duration = Duration::from_secs(30 * 60);

#[derive(Args)]
pub struct Run {
    /// A plan in TOML, in place of a suite
    #[arg(value_name = "PLAN.toml", conflicts_with = "suite")]
    plan: Option<PathBuf>,
    /// A built-in plan
    #[arg(long, default_value = "quick")]
    suite: Suite,
    /// Keep to the jobs of this model (repeatable)
    #[arg(long = "model", value_name = "MODEL")]
    models: Vec<String>,
    /// Keep to this backend, which must be present (repeatable)
    #[arg(long = "backend", value_name = "BACKEND", value_parser = named::<Backend>())]
    backends: Vec<Backend>,
    /// The effect that every check puts up with, such as 0.1%
    #[arg(long, value_parser = values::share, allow_negative_numbers = true)]
    tolerance: Option<f64>,
    /// The seed of the jobs that name none [default: drawn, and recorded]
    #[arg(long)]
    seed: Option<u64>,
    /// When a step is taken to hang, if its job names no timeout [default: 30m in a suite; else 10m and ten budgets]
    #[arg(long, value_parser = values::timeout)]
    timeout: Option<Duration>,
    /// List the steps and the time that they should take, and run nothing
    #[arg(long)]
    dry_run: bool,
}

/// What must stay the same for timings to belong together.
fn hardware(machine: &Machine) -> (&String, Vec<(&String, &String)>) {
    (&machine.cpu, machine.devices.iter().map(|device| (&device.name, &device.driver)).collect())
}

impl Run {
    fn plan(&self, text: &str) -> Result<Plan> {
        let plan =
            Plan::parse(text).map_err(|error| self.plan.as_ref().map_or(error.clone(), |path| in_file(path, error)))?;
        Ok(plan.only(&self.models)?.tolerating(self.tolerance))
    }

    fn prepare(&self, plan: &Plan, seed: u64, common: &Common) -> Result<Prepared> {
        let mut plan = plan.clone();
        let timeout = self.timeout.or(self.plan.is_none().then_some(SUITE_TIMEOUT));
        plan.jobs.iter_mut().for_each(|planned| planned.timeout = planned.timeout.or(timeout));
        let settings =
            Settings { seed: Some(seed), backends: self.backends.clone(), time_everywhere: true, ..common.settings() };
        crate::prepare(&plan, &settings)
    }

    pub fn execute(&self, common: &Common) -> Result<Status> {
        if let Some(order) = Order::received()? {
            return order.carry_out(&self.prepare(&self.plan(&order.plan)?, order.seed, common)?);
        }
        let text = self.plan.as_deref().map_or_else(|| Ok(self.suite.text()), Plan::text)?;
        let (plan, seed) = (self.plan(&text)?, given_or_drawn(self.seed)?.0);
        let prepared = self.prepare(&plan, seed, common)?;
        if self.dry_run {
            return common.deliver(&prepared.forecast(), None).map(|_| Status::Success);
        }
        // A timeout may change, since it decides no result.
        let (jobs, mut digest) =
            (plan.jobs.iter().map(|planned| &planned.job).collect::<Vec<_>>(), DefaultHasher::new());
        format!("{jobs:?} {:?} {}", self.backends, common.alpha).hash(&mut digest);
        std::env::current_exe().and_then(std::fs::read).ok().hash(&mut digest);
        let (steps, path) = (prepared.steps(), common.out.clone().unwrap_or_else(fresh_folder));
        let fresh = Unfinished { plan: format!("{:016x}", digest.finish()), seed, done: 0, steps: steps.len() };
        let (folder, found) = Folder::resume(&path).map_err(|error| Error::Input(error.to_string()))?;
        let mut record = found.unwrap_or_else(|| Record { unfinished: Some(fresh.clone()), ..prepared.header() });
        let mut left = record.unfinished.clone().unwrap_or_default();
        if (&left.plan, left.steps) != (&fresh.plan, fresh.steps) || self.seed.is_some_and(|seed| seed != left.seed) {
            return Err(in_file(
                &path,
                "it holds an unfinished run of another plan, other options or another build; choose another --out",
            ));
        } else if hardware(&record.machine) != hardware(&prepared.header().machine) {
            return Err(in_file(&path, "its unfinished run is of another machine; choose another --out"));
        }
        steps.iter().skip(left.done).try_for_each(|step| step.check_files())?;

        let (progress, mut worker) = (Progress::new(), None);
        progress.note(format!("Saving to {0}. If this is interrupted, repeat it with --out {0}.", path.display()));
        let keep = |record: &Record| folder.keep(record).map_err(|error| Error::Device(error.to_string()));
        keep(&record)?;
        for step in steps.iter().skip(left.done) {
            progress.show(format!("step {} of {}: {}", left.done + 1, left.steps, step.subject));
            let order = || Order { plan: text.clone(), seed: left.seed, first: left.done };
            let outcome =
                worker.take().map_or_else(|| Worker::start(&order()), Ok).and_then(|worker| worker.finish(step));
            match outcome {
                Ok((found, still)) => {
                    record.absorb(found);
                    worker = Some(still);
                }
                Err(why) => record.failures.push(Remark::new(&step.subject, why)),
            }
            left.done += 1;
            record.unfinished = Some(left.clone());
            keep(&record)?;
        }
        drop((worker, progress));
        common.deliver(&Record { unfinished: None, ..record }, Some(folder))
    }
}
