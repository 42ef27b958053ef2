//! How the family leaves its initial state: against `sequential`, against Glauber's chain, and under over-relaxation.

use spincheck_kernels::Result;
use spincheck_kernels::grid::Clock;
use spincheck_kernels::grid::Scheme::Sequential;

use super::case::Case;
use super::measure::Moment;
use super::physics::{Kind, Spin, Update, reduced};
use crate::study::by_run;
use crate::{Ensemble, Estimator, Quantity, Setup, Study, Value};

const TIMES: [u64; 3] = [1, 2, 4];
/// The longest that a chain is watched for.
const CHAIN_TIME: f64 = 1000.0;
const REFLECTIONS: u64 = 100;

impl Case {
    /// Measures some moments at some times, and gives each run's means over its samples, time after time.
    fn observer<const N: usize>(
        &self,
        moments: [Moment; N],
        times: Vec<u64>,
    ) -> impl Fn(&mut dyn Ensemble) -> Result<Vec<f64>> + use<N> {
        let (places, width) = (moments.map(|moment| self.meter.at(moment)), self.facts().moments);
        let units = (self.samples / self.unit()) as usize;
        move |ensemble| {
            let (mut by_time, mean) = (Vec::new(), |run: &[f64]| {
                places.map(|at| run[at..].iter().step_by(width).sum::<f64>() / units as f64)
            });
            ensemble
                .observe(&times, &mut |_, values| by_time.push(values.chunks(units * width).map(mean).collect()))?;
            Ok(by_run(&by_time))
        }
    }

    fn relaxation(&self) -> Study {
        let span = self.physics().strongest_field();
        let at =
            |(feature, time)| Quantity::absolute("relaxation", Estimator::plain("energy", feature, span), time, 0.005);
        let measure = self.observer([Moment::Energy], TIMES.into());
        Study::new(TIMES[TIMES.len() - 1], Some("sequential".into()), (0..).zip(TIMES).map(at).collect(), measure)
    }

    /// From all spins up, the magnetisation decays at the rate 1 − tanh 2β at any length (Glauber, 1963).
    fn chain_decay(&self) -> Study {
        let (rate, sites) = (1.0 - libm::tanh(reduced(2.0, self.temperature())), self.physics().sites());
        let is_fixed = self.scheme.picks() == Some(Sequential(Clock::Fixed));
        let per_sweep = if is_fixed { sites * libm::log1p(-rate / sites) } else { -rate };
        let mut times = vec![1, (0.5 / rate).clamp(1.0, CHAIN_TIME) as u64];
        times.dedup();
        let at = |(feature, &time): (usize, &u64)| {
            let exact = libm::exp(per_sweep * time as f64);
            let ratio = Estimator::derived("magnetisation", move |mean| mean[feature] / exact);
            Quantity::relative("chain-decay", Estimator { span: 2.0 / exact, ..ratio }, time, 0.01)
        };
        let (until, quantities) = (times[times.len() - 1], times.iter().enumerate().map(at).collect());
        let study = Study::new(until, None, quantities, self.observer([Moment::Magnetisation], times));
        Study { variants: vec![vec![("start", Value::Choice("cold"))]], ..study }
    }

    /// It keeps each system's energy, as far as that is measured and rounded, and each spin's length.
    fn over_relaxation(&self) -> Study {
        let physics = self.physics();
        let rounding =
            if physics.spin == (Spin::Vector { is_double: true }) { 0.0 } else { 1e-5 * physics.strongest_field() };
        let (allowed, observer) =
            (physics.unit() + rounding, self.observer([Moment::Energy, Moment::Soundness], vec![0, REFLECTIONS]));
        let measure = move |ensemble: &mut dyn Ensemble| {
            let holds = |run: &[f64]| [(run[2] - run[0]).abs() <= allowed, run[3] > 1.0 - 1e-9].map(f64::from);
            Ok(observer(ensemble)?.chunks(4).flat_map(holds).collect())
        };
        let kept = |(feature, name)| {
            Quantity::relative("over-relaxation", Estimator::plain(name, feature, 1.0), REFLECTIONS, 0.0)
        };
        let study = Study::new(REFLECTIONS, None, (0..).zip(["energy", "length"]).map(kept).collect(), measure);
        let settings = [
            ("rule", Value::Choice("over-relaxation")),
            ("start", Value::Choice("hot")),
            ("over_relax", Value::Wholes(vec![0])),
        ];
        Study { variants: vec![settings.into()], ..study }
    }

    pub fn kinetic_studies(&self) -> Vec<Study> {
        vec![self.relaxation(), self.chain_decay(), self.over_relaxation()]
    }

    /// Colours promise equilibrium only, and `sequential` is what kinetics are judged against.
    pub fn kinetic_objection(&self, check: &str, named: bool) -> Option<&'static str> {
        let (physics, picks) = (self.physics(), self.scheme.picks());
        let is_glauber =
            physics.size.len() == 1 && physics.kind == Kind::Ferromagnet && physics.update == Update::HeatBath;
        match check {
            _ if self.crowd()[2] > 1 => Some("kinetics take one temperature"),
            "over-relaxation" => None,
            _ if !named && picks.is_none() => Some("colours have their own kinetics"),
            "relaxation" if self.relaxations() > 0 || self.packing().is_some() => {
                Some("its reference takes no over_relax, packing or shared_random")
            }
            "relaxation" if !named && matches!(picks, Some(Sequential(_))) => Some("this scheme is the reference"),
            "relaxation" => None,
            "chain-decay" if is_glauber && physics.field == 0.0 => None,
            "chain-decay" => Some("it takes dim=1, rule=heat-bath and h=0"),
            _ => Some("it takes dim=2"),
        }
    }
}
