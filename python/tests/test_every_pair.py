"""Every question of every kind of model gives an answer, or says why it has none."""

import pickle

import linkfit
import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.filterwarnings("ignore::linkfit.LinkfitWarning")


@pytest.fixture(scope="module")
def ponds():
    random = np.random.RandomState(2)
    rows = 240
    x, site = random.normal(size=rows), np.arange(rows) % 12
    eta = 0.5 * x + random.normal(0, 0.5, 12)[site]
    count = random.poisson(random.gamma(3, np.exp(eta)))
    amount = np.exp(eta + random.normal(0, 0.5, rows))
    grades = np.digitize(random.logistic(eta), [-1, 1])
    return pd.DataFrame(
        {
            "x": x,
            "g": random.choice(["a", "b", "c"], rows),
            "site": site,
            "real": np.log(amount),
            "amount": amount,
            "share": amount / (1 + amount),
            "cost": amount * (count > 1),
            "count": count,
            "some": count * (random.uniform(size=rows) < 0.7),
            "yes": grades == 2,
            "event": random.uniform(size=rows) < 0.8,
            "grade": pd.Categorical.from_codes(grades, ["low", "mid", "high"]),
        }
    )


# The response, further terms, the options, and the questions that the model has no answer to.
MODELS = {
    "linear": ("amount", "", {}, ""),
    "unequal": ("real", "", {"dispersion": "~ x"}, "boxcox"),
    "logistic": ("yes", "", {"family": "binomial"}, "boxcox"),
    "firth": ("yes", "", {"family": "binomial", "firth": True}, "boxcox select compare"),
    "robust": ("count", "", {"family": "poisson", "cluster": "site"}, "boxcox select permute"),
    "quasi": ("count", "", {"family": "quasipoisson"}, "boxcox simulate select surface compare"),
    "negbin": ("count", "", {"family": "negbin"}, "boxcox"),
    "inflated": ("some", "", {"family": "negbin", "zero_inflated": "~ x"}, "boxcox"),
    "hurdle": ("cost", "", {"family": "gamma", "link": "log", "hurdle": "~ x"}, "boxcox"),
    "tweedie": ("cost", "", {"family": "tweedie"}, "boxcox"),
    "beta": ("share", "", {"family": "beta"}, "boxcox"),
    "censored": ("Surv(amount, event)", "", {"family": "weibull"}, "boxcox"),
    "multinomial": ("grade", "", {"family": "multinomial"}, "boxcox"),
    "ordinal": ("grade", "", {"family": "ordinal"}, "boxcox"),
    "linear-mixed": ("real", "+ (1 | site)", {}, "boxcox select permute"),
    "mixed": ("count", "+ (1 | site)", {"family": "poisson"}, "boxcox select permute"),
    "absorbed": ("count", "| site", {"family": "poisson"}, "boxcox"),
    "penalised": (
        "count",
        "",
        {"family": "poisson", "lambda_": 0.01},
        "vcov residuals anova drop1 confint means slopes permute select surface boxcox check "
        "explain plot report compare",
    ),
}

QUESTIONS = {
    "summary": lambda fit: repr(fit.summary()),
    "vcov": lambda fit: fit.vcov(),
    "predict": lambda fit: fit.predict(),
    "simulate": lambda fit: fit.simulate(),
    "residuals": lambda fit: fit.residuals(),
    "anova": lambda fit: fit.anova(2),
    "drop1": lambda fit: fit.drop1(),
    "confint": lambda fit: fit.confint(),
    "means": lambda fit: fit.effects("g", pairs=True),
    "slopes": lambda fit: fit.effects(slopes=True),
    "permute": lambda fit: fit.permute(draws=39),
    "select": lambda fit: fit.select(),
    "validate": lambda fit: repr(fit.validate(3)),
    "surface": lambda fit: fit.surface(),
    "boxcox": lambda fit: fit.boxcox(),
    "check": lambda fit: repr(fit.check()),
    "explain": lambda fit: repr(fit.explain()),
    "plot": lambda fit: fit.plot().axes,
    "report": lambda fit: fit.report(),
    "compare": lambda fit: linkfit.compare(fit, fit),
    "sql": lambda fit: fit.to_sql("duckdb"),
    "pickle": lambda fit: pickle.loads(pickle.dumps(fit)).coef,
}


@pytest.mark.parametrize("model", MODELS)
def test_each_question_is_answered_or_refused(model, ponds, without_a_screen):
    response, terms, options, unanswered = MODELS[model]
    fit = linkfit.fit(f"{response} ~ x + g {terms}", ponds, **options)
    refused = {}
    for name, question in QUESTIONS.items():
        try:
            assert len(question(fit)) > 0, name
        except linkfit.InputError as error:
            refused[name] = str(error)
    assert set(refused) == set(unanswered.split()), refused
    assert not any("--" in message for message in refused.values())
