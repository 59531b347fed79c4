"""The workloads: for each, a model, the shape of its data, its peers and the ratio to reach."""

from dataclasses import dataclass, field, replace

from simulate import InstEval, Model


@dataclass(frozen=True)
class Analysis:
    """What is timed in place of a fit, and which of its results is held against the peer's."""

    question: str  # a command, "fit" or "fit_many"
    table: str = ""  # none where the peer has no such result
    key: str = ""
    # Stands for a standard error in the gap: a number, a key, or "width" for the interval's.
    unit: str | float = 1
    options: dict[str, object] = field(default_factory=dict)
    spec: dict[str, object] = field(default_factory=dict)  # over the model's own


@dataclass(frozen=True)
class Workload:
    name: str
    model: Model
    # The fastest peer's time over ours should be at least this. None where only memory is judged.
    target: float | None
    # The fastest peers. A name that starts with "R " is in peers.R, and any other in peers.py.
    peers: tuple[str, ...] = ()
    slower_peers: tuple[str, ...] = ()
    repeats: int = 3
    # The peers take so long that each runs once, whatever `repeats` is.
    peers_once: bool = False
    # Draws 4 chains of 1000 from the posterior. Each time, warm-up included, is then divided by the
    # least bulk or tail effective sample size of a coefficient or a random effect's deviation.
    sampled: bool = False
    # Times whole commands on a CSV file. The peers are then those of whole_command.R.
    whole_command: bool = False
    # Our peak memory should be under this many bytes.
    memory_target: float | None = None
    # Stands in for peers: our time over our own on this workload should be at most `target`.
    baseline: str | None = None
    # There is no peer, and `target` is the most seconds that it may take.
    absolute: bool = False
    # Stands for `target` from Python and R.
    package_target: float | None = None
    # Our time then includes a fit. The peers are those of analysis_peers.R, whose time does not.
    analysis: Analysis | None = None


USUAL_TARGET = 2

_TALL = Model("binomial", 1_000_000, 50)
_SMALL = Model("binomial", 1000, 5)
_SURVEY = Model("binomial", 200_000, 8, factors=(4, 10))
_POLICIES = Model("poisson", 1_000_000, 8, factors=(4, 10), exposure=True)
_CLAIMS = Model("poisson", 2_000_000, 4, factors=(5, 10, 20, 40, 100, 200), exposure=True)
_GROUPED = Model("binomial", 100_000, 5, groups=(2000,))
# The peers' objective at each lambda is held against ours.
_PATH = Analysis("path", "steps", "objective", 1e-3)
# The peers deal other folds, which moves a measure by far less than its error.
_VALIDATE = Analysis("validate", "measures", "estimate", "std_error")
_TMB = ("R glmmTMB", "R glmmTMB_threads")

# fmt: off
WORKLOADS = {workload.name: workload for workload in (
    Workload("tall", _TALL, 15, ("scikit-learn", "glum"), ("R fastglm", "statsmodels", "R glm")),
    Workload("wide", Model("binomial", 100_000, 500), 5,
             ("scikit-learn",), ("glum", "R fastglm", "statsmodels", "R glm")),
    Workload("gamma", Model("gamma", 2_000_000, 10, link="log"), 8,
             ("scikit-learn", "glum"), ("R fastglm", "R glm")),
    Workload("claims", _CLAIMS, 12, ("glum", "R fixest")),
    Workload("separated", replace(_CLAIMS, levels_without_events=30), 2, baseline="claims"),
    Workload("panel", Model("poisson", 2_000_000, 4, factors=(500, 20_000), absorbed=True), 4,
             ("R fixest",)),
    Workload("small", _SMALL, 8,
             ("R fastglm", "statsmodels"), ("R glm",), repeats=2000, package_target=2),
    Workload("file", _TALL, 4, ("R fastglm",), ("R glm",), whole_command=True, memory_target=0.8e9),
    Workload("start", Model("binomial", 160, 1), 2.5, ("R glm",), repeats=10, whole_command=True),
    Workload("negbin", Model("negbin", 500_000, 10), 20,
             ("statsmodels", "R fastglm_nb"), ("R glm.nb",)),
    Workload("zinb", Model("negbin", 200_000, 10, zero_numbers=3), 40,
             ("R fastglm_zi",), ("R pscl",)),
    Workload("lognormal", Model("lognormal", 200_000, 10, censored=True), 5, ("R survreg",)),
    Workload("weibull", Model("weibull", 200_000, 10, censored=True), 5, ("R survreg",)),
    Workload("loglogistic", Model("loglogistic", 200_000, 10, censored=True), 5, ("R survreg",)),
    Workload("loggamma", Model("loggamma", 200_000, 10, censored=True), 5, ("R flexsurv",)),
    Workload("gls", Model("gaussian", 200_000, 10, dispersion_numbers=2), 5, ("R gls",)),
    Workload("beta", Model("beta", 200_000, 10), 5, ("R betareg",)),
    Workload("multinomial", Model("multinomial", 200_000, 10, classes=4), 5, ("R nnet",)),
    Workload("ordinal", Model("ordinal", 200_000, 10, classes=5), 5, ("R polr",)),
    Workload("linear", Model("gaussian", 1_000_000, 50), 2,
             ("scikit-learn", "R fastglm"), ("glum", "statsmodels", "R fixest", "R glm")),
    Workload("probit", Model("binomial", 1_000_000, 20, link="probit"), 2,
             ("R fastglm", "statsmodels"), ("R fixest", "R glm")),
    Workload("tweedie", Model("tweedie", 1_000_000, 10, power=1.5), 2, ("scikit-learn", "glum")),
    Workload("poisson", Model("poisson", 1_000_000, 15), 2, ("scikit-learn", "R fastglm")),
    Workload("quasipoisson", Model("quasipoisson", 1_000_000, 12), 2, ("R fastglm",)),
    Workload("quasibinomial", Model("quasibinomial", 1_000_000, 12), 2, ("R fastglm",)),
    Workload("inverse-gaussian", Model("inverse-gaussian", 1_000_000, 12, link="log"), 2,
             ("R fastglm",)),
    Workload("negbin1", Model("negbin1", 1_000_000, 8), 2, ("statsmodels",), peers_once=True),
    Workload("hurdle", Model("negbin", 1_000_000, 8, zero_numbers=2, hurdle=True), 2,
             ("R fastglm_hurdle",), peers_once=True),
    Workload("firth", Model("binomial", 1_000_000, 12, firth=True), 2, ("R fastglm",)),
    Workload("cloglog", Model("binomial", 1_000_000, 15, link="cloglog"), 2, ("R fastglm",)),
    Workload("sqrt", Model("poisson", 1_000_000, 15, link="sqrt"), 2, ("R fastglm",)),
    Workload("inverse", Model("gamma", 1_000_000, 15, link="inverse"), 2, ("R fastglm",)),
    Workload("weights", Model("gamma", 1_000_000, 15, link="log", weighted=True), 2,
             ("scikit-learn", "glum")),
    Workload("missing", Model("binomial", 1_000_000, 15, missing=True), 2,
             ("scikit-learn", "glum")),
    Workload("float32", Model("binomial", 1_000_000, 30, storage="float32"), 2, ("glum",)),
    Workload("integers", Model("poisson", 1_000_000, 15, storage="int32"), 2,
             ("scikit-learn", "glum")),
    Workload("text", Model("poisson", 1_000_000, 3, factors=(8, 30, 120), text=True), 2,
             ("glum", "R fixest")),
    Workload("interactions", Model("binomial", 1_000_000, 3, factors=(3, 8),
                                   terms="x1 * f2 + x2 * x3 + f1 * f2"), 2,
             ("scikit-learn", "glum")),
    Workload("splines", Model("poisson", 1_000_000, 4,
                              terms="ns(x1, 5) + bs(x2, df = 6) + poly(x3, 3) + x4"), 2,
             ("scikit-learn", "glum")),
    Workload("glmm", _GROUPED, 50, _TMB, ("R glmer",), peers_once=True),
    Workload("crossed", replace(_GROUPED, groups=(2000, 200)), 20, _TMB, peers_once=True),
    Workload("insteval", InstEval(), 5, ("R lmer",), peers_once=True),
    Workload("many-groups", replace(_GROUPED, rows=5_000_000, groups=(100_000,)), None,
             repeats=1, memory_target=2e9),
    Workload("random-slopes", replace(_GROUPED, family="gaussian", random_slope=True), 2,
             ("R lmer",), peers_once=True),
    Workload("bayes", Model("binomial", 10_000, 20), 15,
             ("R stan_glm",), peers_once=True, sampled=True),
    Workload("bayes-glmm", Model("binomial", 5000, 3, groups=(100,)), 5,
             ("R stan_glmer",), peers_once=True, sampled=True),
    Workload("by-groups", Model("binomial", 1_000_000, 3, part_rows=100), 30,
             ("R glm_by",), peers_once=True,
             analysis=Analysis("fit_many", "coefficients", "estimate", "std_error",
                               {"by": "part"})),
    Workload("lasso", Model("binomial", 100_000, 500), 8, ("R glmnet",), peers_once=True,
             analysis=_PATH),
    Workload("lasso-wide", Model("binomial", 1000, 20_000), 2, ("R glmnet",), analysis=_PATH),
    Workload("lasso-linear", Model("gaussian", 1000, 20_000), 2, ("R glmnet",), analysis=_PATH),
    Workload("net-claims", _CLAIMS, 5, ("glum-net",),
             analysis=replace(_PATH, options={"lambdas": 1e-4},
                              spec={"l1_ratio": 0.5, "standardize": False})),
    Workload("bootstrap", _SMALL, 15, ("R fastglm_loop",), ("R boot",), repeats=5,
             analysis=Analysis("confint", "intervals", "lower", "width", {"method": "bootstrap"})),
    Workload("anova", _SURVEY, 10, ("R car",),
             analysis=Analysis("anova", "table", "statistic", 0.01, {"type": 2})),
    Workload("profile", _SURVEY, 10, ("R confint",),
             analysis=Analysis("confint", "intervals", "lower", "width")),
    Workload("exhaustive", _SURVEY, 10, ("R step",),
             analysis=Analysis("select", "models", "aic", 0.01)),
    Workload("stepwise", _SURVEY, 10, ("R step",),
             analysis=Analysis("select", "models", "aic", 0.01, {"method": "stepwise"})),
    Workload("subsets", Model("gaussian", 200_000, 20), 2, ("R leaps",),
             analysis=Analysis("select", "models", "aic", 0.01)),
    Workload("means", _SURVEY, 10, ("R emmeans",),
             analysis=Analysis("effects", "pairs", "estimate", "std_error",
                               {"means": "f2", "pairs": True})),
    Workload("slopes", _SURVEY, 10, ("R marginaleffects",),
             analysis=Analysis("effects", "slopes", "estimate", "std_error", {"slopes": True})),
    Workload("residuals", _SURVEY, 2, ("R influence",),
             analysis=Analysis("residuals", "rows", "hat", 1e-6)),
    Workload("sandwich", _SURVEY, 2, ("R vcovHC",),
             analysis=Analysis("fit", "coefficients", "std_error", "std_error",
                               spec={"vcov": "HC3"})),
    Workload("cluster", _SURVEY, 2, ("R vcovCL",),
             analysis=Analysis("fit", "coefficients", "std_error", "std_error",
                               spec={"cluster": "f2"})),
    Workload("boxcox", Model("gamma", 200_000, 10, link="log"), 2, ("R boxcox",),
             analysis=Analysis("boxcox", "power", "lambda", 1,
                               spec={"family": "gaussian", "link": "identity"})),
    Workload("permute", Model("gaussian", 1000, 5), 2, ("R matrix_permutation",),
             analysis=Analysis("permute", "table", "statistic", 0.01)),
    Workload("validate", Model("binomial", 500_000, 20), 2,
             ("scikit-learn", "R fastglm_folds"), peers_once=True, analysis=_VALIDATE),
    Workload("validate-claims", _POLICIES, 2, ("glum",), peers_once=True, analysis=_VALIDATE),
    Workload("drop1", _SURVEY, 2, ("R drop1",), analysis=Analysis("drop1")),
    Workload("predict", _SURVEY, 2, ("R predict",), analysis=Analysis("predict")),
    Workload("simulate", _SURVEY, 2, ("R simulate",), analysis=Analysis("simulate")),
    Workload("compare", _SURVEY, 2, ("R anova",), analysis=Analysis("compare")),
    Workload("surface", Model("binomial", 200_000, 1), 2, ("R surface",), peers_once=True,
             analysis=Analysis("surface")),
    Workload("check", _SURVEY, 2, ("R checks",), peers_once=True, analysis=Analysis("check")),
    Workload("suggest", Model("negbin", 200_000, 8), 2, ("R count_families",), peers_once=True,
             analysis=Analysis("suggest", spec={"family": None})),
    Workload("plot", _SURVEY, 2, ("R plot",), peers_once=True,
             analysis=Analysis("plot", options={"kind": "diagnostics"})),
    Workload("explain", _SURVEY, 1, absolute=True, analysis=Analysis("explain")),
    Workload("export", _SURVEY, 1, absolute=True,
             analysis=Analysis("sql", options={"dialect": "duckdb"})),
    Workload("report", _POLICIES, 5, absolute=True, repeats=2, analysis=Analysis("report")),
    Workload("report-logistic", replace(_SURVEY, rows=1_000_000), 5, absolute=True, repeats=2,
             analysis=Analysis("report")),
)}
# fmt: on
