import sqlite3

import linkfit
import numpy as np
import pytest
from sklearn import linear_model, metrics, model_selection


def test_validate_agrees_with_scikit_learn(claims):
    result = linkfit.fit("claims > 0 ~ age + years", claims, family="binomial").validate(
        5, predictions=True
    )
    scores = model_selection.cross_validate(
        linear_model.LogisticRegression(C=1e300, solver="newton-cholesky", tol=1e-12),
        claims[["age", "years"]],
        claims["claims"] > 0,
        cv=model_selection.PredefinedSplit(result.tables["rows"]["fold"]),
        scoring=["neg_log_loss", "neg_brier_score", "roc_auc"],
    )
    folds = result.tables["by_fold"]
    np.testing.assert_allclose(folds["log_loss"], -scores["test_neg_log_loss"])
    np.testing.assert_allclose(folds["brier"], -scores["test_neg_brier_score"])
    assert result.values["auc"] == pytest.approx(scores["test_roc_auc"].mean())


@pytest.mark.usefixtures("without_a_screen")
def test_folds_follow_a_column_outside_the_model(rates, claims):
    result = rates.validate(group="vehicle", predictions=True)
    rows = result.tables["rows"]
    assert (rows.groupby(claims["vehicle"])["fold"].nunique() == 1).all()
    expected = metrics.mean_poisson_deviance(claims["claims"], rows["fit"])
    assert result.values["deviance"] == pytest.approx(expected)
    assert len(rates.plot("lift", group="vehicle", folds=2).axes) == 2


def test_an_unseen_level_needs_a_policy(rates):
    rows = {"age": [40, 40], "region": ["east", "abroad"], "years": [1, 1]}
    with pytest.raises(linkfit.InputError, match="`unseen`"):
        rates.predict(rows)
    with pytest.warns(linkfit.LinkfitWarning, match="reference level"):
        fits = rates.predict(rows, unseen="reference")["fit"]
    assert fits[0] == fits[1]


def test_sql_needs_no_data_and_takes_stray_text_as_missing(rates, claims, tmp_path):
    rates.save(tmp_path / "rates.json")
    sql = linkfit.load(tmp_path / "rates.json").to_sql("sqlite")
    database = sqlite3.connect(":memory:")
    claims.astype(str).to_sql("claims", database)
    database.execute("UPDATE claims SET age = 'NA' WHERE rowid = 1")
    found = [row[0] for row in database.execute(f"SELECT {sql} FROM claims")]
    assert found[0] is None
    np.testing.assert_allclose(found[1:], rates.predict()["fit"][1:], rtol=1e-12)
