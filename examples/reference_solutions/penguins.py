"""References, hidden inputs and known mistakes for the penguins homework."""

import numpy as np
import pandas as pd

from mlbank.exercise import Cases, Rng, by_hand, question

LENGTH, DEPTH = BILL = ["bill_length_mm", "bill_depth_mm"]
PENGUINS = pd.read_csv("penguins.csv")
SMALL = PENGUINS.iloc[[0, 1, 2, 8, 152, 153, 154, 155]].reset_index(drop=True)
GAPPY = SMALL.assign(bill_depth_mm=SMALL[DEPTH].mask(SMALL.index == 1))
EXAMPLES = [(SMALL.dropna(),), (GAPPY,)]


def complete(rng: Rng) -> Cases:
    """Tables without gaps"""
    for species, n in ((3, 12), (2, 9), (1, 15), (3, 30)):
        kept = PENGUINS[PENGUINS["species"].isin(rng.permutation(["Adelie", "Chinstrap", "Gentoo"])[:species])]
        yield (kept.dropna().groupby("species").sample(n, random_state=rng).sample(frac=1, random_state=rng),)


def with_gaps(rng: Rng) -> Cases:
    """Tables with gaps"""
    for (table,) in complete(rng):
        for column, rows in ((LENGTH, [0, 1]), (DEPTH, [1, 2]), ("sex", [3]), ("body_mass_g", [4])):
            table.loc[table.index[rows], column] = np.nan
        yield (table.sample(frac=1, random_state=rng),)


def any_table(rng: Rng) -> Cases:
    yield from complete(rng)
    yield from with_gaps(rng)


@question(inputs=any_table, examples=EXAMPLES)
def measured(table: pd.DataFrame) -> pd.DataFrame:
    return table.dropna(subset=BILL)


@measured.alternative
def by_mask(table: pd.DataFrame) -> pd.DataFrame:
    return table[table[LENGTH].notna() & table[DEPTH].notna()].reset_index(drop=True)


measured.mistake_table(
    any_gap=(lambda table: table.dropna(), "Birds with a gap outside the two bill columns are lost. Keep them."),
    one_is_enough=(lambda table: table.dropna(subset=BILL, how="all"), "Birds with only one bill measurement remain."),
)


@question(inputs={complete: 2, with_gaps: 1}, examples=EXAMPLES, view=lambda t: t.sort_index())
def species_means(table: pd.DataFrame) -> pd.DataFrame:
    return table.groupby("species")[BILL].mean()


@species_means.alternative
def by_pivot(table: pd.DataFrame) -> pd.DataFrame:
    return table.pivot_table(index="species", values=BILL, sort=False)


species_means.mistake_table(
    rows_dropped=(lambda table: species_means(measured(table)), "A bird with one bill measurement still counts."),
    zeros=(lambda table: table[BILL].fillna(0).groupby(table["species"]).mean(), "A gap is counted as 0 mm."),
    median=(lambda table: table.groupby("species")[BILL].median(), "These are medians, not means."),
)


@by_hand(on=(PENGUINS,), decimals=3, uses=[measured])
def overall_r(table: pd.DataFrame) -> float:
    birds = measured(table)
    return float(birds[LENGTH].corr(birds[DEPTH]))


@question(inputs=any_table, examples=EXAMPLES, uses=[measured], view=lambda t: t.sort_index())
def species_r(table: pd.DataFrame) -> pd.Series:
    return pd.Series({name: g[LENGTH].corr(g[DEPTH]) for name, g in measured(table).groupby("species")})


@species_r.alternative
def from_matrices(table: pd.DataFrame) -> pd.Series:
    return table.groupby("species", sort=False)[BILL].corr().xs(LENGTH, level=1)[DEPTH]


@species_r.mistake
def covariance(table: pd.DataFrame) -> pd.Series:
    """These are covariances. A correlation has no units, and lies between -1 and 1."""
    return pd.Series({name: g[LENGTH].cov(g[DEPTH]) for name, g in table.groupby("species")})
