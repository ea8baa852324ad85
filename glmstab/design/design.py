"""The analysed rows as arrays, and the parts of them that each resample learns again."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from glmstab.arrays import Bools, DesignMatrix, Floats, Ints, Responses, Texts, rows_of
from glmstab.design.algebra import Expansion
from glmstab.design.columns import fill_columns
from glmstab.design.expr.evaluate import evaluate_rows
from glmstab.design.expr.scope import Scope
from glmstab.design.expr.source import Source, as_frame
from glmstab.design.expr.values import Value, column_names
from glmstab.design.imputation.plan import Generators
from glmstab.design.prepare import Preparation
from glmstab.design.presence import Presence, absent_learned
from glmstab.design.recipe import Recipe, total_offset
from glmstab.design.rows import read_weights
from glmstab.design.splitting import other_names
from glmstab.errors import GlmstabError, did_you_mean
from glmstab.language import deparse
from glmstab.language.syntax import Node, walk
from glmstab.models import ModelKind
from glmstab.terms import Terms


@dataclass(frozen=True, eq=False)
class Learned:
    """Rows as a batch of resamples made them. An array has no batch axis if nothing in it is learned."""

    X: DesignMatrix  # (n, p) or (b, n, p); the original data's where the replicate failed
    y: Responses  # (n,) or (b, n)
    offset: Floats | None  # (n,) or (b, n)
    weights: Floats  # (n,)
    trials: Floats | None  # (n,)
    failure: Texts  # (b,) the reason, or ""
    absent: Bools  # (b, T) whether a factor of the term lacks a level
    design: "Design" = field(repr=False)
    counts: Floats = field(repr=False)
    population: Floats | None = None  # the units that each new row stands for, if the response was read
    imputed: Mapping[str, int] = field(default_factory=dict)  # the cells of new rows that were filled, by column
    state: dict[Hashable, Any] | None = field(
        default=None, repr=False
    )  # what the whole batch learned, if it is at hand

    @property
    def complete(self) -> Bools:
        """The rows without a missing predictor. Only new rows can have one."""
        gaps = np.isnan(self.X @ np.ones(self.X.shape[-1]))
        return ~(gaps if self.offset is None else gaps | np.isnan(self.offset))

    def taught(self, training: Source, terms: Ints) -> Scope:
        """A scope that holds all that the first resample learns for these terms and the offsets."""
        recipe = self.design.recipe
        scope = replace(recipe.scope(training, self.counts[:1]), foresees_gaps=True)
        recipe.values(scope, terms)
        recipe.offset_values(scope)
        return scope

    def apply(
        self, newdata: Any, response: bool = False, terms: Bools | None = None, stratum: bool = False
    ) -> "Learned":
        """New rows under what the first resample learned, with NaN for what is missing.

        Only the data columns of `terms` are needed, and other terms' columns are 0. Without `response`, the weights
        are 1 and `y` is NaN, but for its `stratum` if that is asked for. With it, the weights include trials and
        frequencies.
        """
        design, recipe = self.design, self.design.recipe
        wanted = np.arange(len(design.terms.labels)) if terms is None else np.flatnonzero(terms)
        given = as_frame(newdata)
        raw = new = recipe.source(given.reset_index(drop=True), given.index)
        training = design.source
        if design.preparation is not None and (len(wanted) or recipe.offsets):
            transform = design.preparation.learn(
                design.frame, self.counts[0], design.kind.target(self.y.reshape(-1, design.n)[0])
            )
            training, new = (recipe.source(transform(rows.frame), rows.row_labels) for rows in (training, raw))

        taught = self.taught(training, wanted)
        scope = replace(recipe.scope(new, None), learned_state=taught.learned_state)
        values, offsets = recipe.values(scope, wanted), recipe.offset_values(scope)
        X = np.zeros((1, len(new), len(design.terms.owner)))
        X[..., : design.terms.intercept] = 1
        fill_columns(X, recipe.terms, wanted, values)
        for value in [*values.values(), *offsets]:
            scope.refuse_infinite(value)
            X[value.missing()] = np.nan
        offset = total_offset(offsets)

        y = recipe.response.unknown(len(new), replace(scope, source=raw) if stratum else None)[None]
        weights, trials = np.ones(len(new)), None
        population = None
        if response:
            evaluate_rows(replace(taught, source=design.source), recipe.response.node)
            scope = replace(scope, source=raw)
            prior = read_weights(scope, recipe.weights, "weights").data[0]
            value = evaluate_rows(scope, recipe.response.node)
            scope.refuse_infinite(value)
            y, trials = recipe.response.read(scope, value, prior)
            population = read_weights(scope, recipe.freq, "freq").data[0]
            weights = prior * population * (1 if trials is None else trials)
        offset = None if offset is None else offset[0]
        return replace(
            self,
            X=X[0],
            y=y[0],
            offset=offset,
            weights=weights,
            trials=trials,
            population=population,
            imputed=scope.imputed,
        )


@dataclass(frozen=True, eq=False, repr=False)
class Design:
    """Arrays are those of the original data."""

    frame: pd.DataFrame  # the analysed rows, with all of the user's columns, numbered from 0
    index: pd.Index  # their labels in the user's data
    positions: Ints  # and their positions there
    terms: Terms
    X: DesignMatrix  # (n, p) in R's coding
    y: Responses  # (n,) a proportion for `cbind`
    offset: Floats | None
    weights: Floats  # prior weights times trials
    trials: Floats | None
    population: Floats  # the units that each row stands for
    family_inferred: bool
    clusters: Ints | None
    cluster_labels: pd.Index | None
    strata: Ints | None
    strata_labels: pd.Index | None
    order: Ints | None  # each row's rank by `order=`; ties share one
    outside: int  # the rows that `subset=` left out, which do not count as dropped
    dropped: int
    dropped_by: Mapping[str, int]  # rows by reason, such as "age missing"; a row can have several
    imputed: Mapping[str, int]  # cells by column
    notes: tuple[str, ...]
    ids: tuple[str, ...]  # the row numbers and ids that `.` left out
    recipe: Recipe
    preparation: Preparation | None
    dot_columns: tuple[str, ...] | None  # what `.` stood for, if the formula has one
    presence: Presence | None
    learned_levels: Mapping[str, Bools]  # for each learned factor, the levels that the original data have

    @property
    def n(self) -> int:
        return len(self.y)

    @property
    def kind(self) -> ModelKind:
        return self.recipe.response.kind

    @property
    def event(self) -> str | None:
        return self.recipe.response.event

    @property
    def response_label(self) -> str:
        return deparse(self.recipe.response.node)

    @property
    def learns(self) -> bool:
        """Whether X differs between resamples."""
        return self.preparation is not None or bool(len(self.recipe.learned_terms))

    @property
    def datasets(self) -> int:
        """How many imputed data sets each resample is fitted to."""
        return 1 if self.recipe.imputation is None else self.recipe.imputation.datasets

    @property
    def binomial_trials(self) -> Floats | None:
        """The number of trials behind each binomial proportion; None if the responses are all 0 or 1."""
        if self.kind.response != "events":
            return None
        if self.trials is not None:
            return self.trials if (self.trials > 1).any() else None
        return self.weights if ((self.y > 0) & (self.y < 1)).any() else None

    @property
    def units(self) -> Floats:
        """(n,) the subjects, or the binomial trials, behind each row that has any weight."""
        units, trials = self.population * (self.weights > 0), self.binomial_trials
        return units if trials is None else units * trials

    @cached_property
    def source(self) -> Source:
        return self.recipe.source(self.frame, self.index)

    def of_rows(self, rows: Ints) -> "Design":
        """Some of the rows, to be fitted or scored. Codes of clusters and strata may then have gaps."""
        names = "index positions X y offset weights trials population clusters strata order".split()  # noqa: SIM905
        taken = {name: values[rows] for name in names if (values := getattr(self, name)) is not None}
        presence = self.presence and replace(self.presence, members=self.presence.members[:, rows])
        return replace(self, frame=self.frame.iloc[rows].reset_index(drop=True), presence=presence, **taken)

    def term_mask(self, node: Node) -> Bools:
        """(T,) the terms that a term list names, in which `.` is all of them, and `columns()` the formula's `.`."""
        terms = self.recipe.terms
        place = {variables: term for term, variables in enumerate(terms.variables)}
        meanings = other_names(terms, self.recipe.variables)
        expansion = Expansion(self.dot_columns or (), dot_terms=dict.fromkeys(terms.variables), meanings=meanings)
        mask = np.zeros(len(place), bool)
        for named in expansion.terms(node, order=self.recipe.variables):
            if frozenset(named) not in place:
                label = ":".join(named)
                spans = (part.span for part in walk(node) if deparse(part) == label)
                holders = (own for own, each in self.recipe.variables.items() if label in column_names(each.node))
                curve = next((f"The formula has it as `{own}`." for own in holders if own in terms.labels), None)
                fix = (
                    curve
                    or did_you_mean(label, terms.labels)
                    or "The formula is the largest model: add the term to it."
                )
                raise GlmstabError(f"`{label}` is not a term of the formula.", next(spans, node.span), fix)
            mask[place[frozenset(named)]] = True
        return mask

    def learn(self, counts: Floats, generators: Generators | None = None) -> Learned:
        """Learn the formula's transforms from each of (b, n) resamples, and apply them to every row."""
        recipe, failure = self.recipe, np.full(len(counts), "", dtype=object)
        absent = np.zeros((len(counts), len(recipe.terms.labels)), bool)
        if self.presence is not None:
            absent = self.presence.absent(counts)
        X, y, offset, states = self.X, self.y, self.offset, dict[bool, Any]()

        if recipe.response.learned:
            scope = recipe.scope(self.source, counts, failure)
            value = evaluate_rows(scope, recipe.response.node)
            _require_finite(scope, [value])
            y = np.where((failure != "")[:, None], self.y, recipe.response.read(scope, value, self.weights)[0])
        if self.learns:
            X = np.repeat(self.X[None], len(counts), axis=0)
        if self.offset is not None and (recipe.offset_learned or self.preparation is not None):
            offset = np.repeat(self.offset[None], len(counts), axis=0)

        def relearn(source: Source, terms: Ints, part: slice) -> None:
            scope = recipe.scope(source, counts[part], failure[part])
            values = recipe.values(scope, terms)
            offsets = [] if offset is self.offset else recipe.offset_values(scope)
            _require_finite(scope, [*values.values(), *offsets])
            if len(terms):
                fill_columns(X[part], recipe.terms, terms, values)
            states[part == slice(None)] = scope.learned_state
            if offsets and offset is not None:
                offset[part] = total_offset(offsets)
            absent[part] |= absent_learned(recipe.terms, values, self.learned_levels, counts[part] * self.weights > 0)

        if self.preparation is not None:
            for index in np.flatnonzero(failure == ""):
                try:
                    source = self._prepared(self.preparation, counts[index], y if y.ndim == 1 else y[index])
                    relearn(source, np.arange(len(recipe.terms.labels)), slice(index, index + 1))
                except GlmstabError as error:
                    failure[index] = error.message
        elif self.learns or recipe.offset_learned:
            _isolating_errors(lambda part: relearn(self.source, recipe.learned_terms, part), failure)

        for learned, original in ((X, self.X), (offset, self.offset)):
            if learned is not original and learned is not None:
                learned[failure != ""] = original
        return Learned(X, y, offset, self.weights, self.trials, failure, absent, self, counts, state=states.get(True))

    def imputations(self, learned: Learned, generators: Generators) -> Learned:
        """The same with a row for each imputed data set of each resample. They share the resample's transforms."""
        recipe, imputation, counts, failure = (
            self.recipe,
            self.recipe.imputation,
            learned.counts,
            learned.failure.copy(),
        )
        assert imputation is not None
        m, X = (
            imputation.datasets,
            np.repeat(learned.X[:, None], imputation.datasets, axis=1) if self.learns else self.X,
        )
        sound = np.where((failure == "")[:, None], counts, self.population)
        outcome = self.kind.imputation_regressors(learned.y, sound)
        if learned.offset is not None:
            outcome = np.concatenate([outcome, np.broadcast_to(learned.offset, counts.shape)[:, None]], axis=1)
        fills = imputation.fills(self.source, sound, outcome - outcome.mean(2, keepdims=True), generators)

        def complete(part: slice) -> None:
            taught = recipe.scope(self.source, counts[part], failure[part])
            if part == slice(None) and learned.state is not None:
                taught.learned_state = learned.state
            else:
                recipe.values(taught, recipe.learned_terms)
            for each in range(m):
                scope = replace(
                    taught, fills={name: (own[part, each], labels) for name, (own, labels) in fills.items()}
                )
                values = recipe.values(scope, recipe.learned_terms)
                _require_finite(scope, list(values.values()))
                fill_columns(X[part, each], recipe.terms, recipe.learned_terms, values)

        if self.learns:
            _isolating_errors(complete, failure)
            X[failure != ""] = self.X
        every = np.arange(len(counts)).repeat(m)
        y, weights = imputation.responses(own_y := rows_of(learned.y, every), self.weights)
        return Learned(
            X.reshape(-1, *self.X.shape) if self.learns else X,
            y if y is own_y else np.tile(y, (len(counts), 1)),
            rows_of(learned.offset, every),
            weights,
            self.trials,
            failure[every],
            learned.absent[every],
            self,
            counts[every],
        )

    def _prepared(self, preparation: Preparation, counts: Floats, y: Floats) -> Source:
        frame = preparation.learn(self.frame, counts, self.kind.target(y))(self.frame)
        if self.dot_columns is not None and {*frame.columns} - {*preparation.reserved} != {*self.dot_columns}:
            raise GlmstabError("`prepare=` gave other columns than on the original data")
        return self.recipe.source(frame, self.index)


def _require_finite(scope: Scope, values: list[Value]) -> None:
    for value in values:
        wrong = ~np.isfinite(value.data).reshape(len(value.data), -1).all(axis=1)
        scope.fail(wrong, value.node, "is undefined for some rows under what the resample learned")


def _isolating_errors(learn: Callable[[slice], None], failure: Texts) -> None:
    """An error in a batch, as from a user's function, is the failure of only those resamples that raise it alone."""
    try:
        learn(slice(None))
    except GlmstabError:
        for index in range(len(failure)):
            try:
                learn(slice(index, index + 1))
            except GlmstabError as error:
                failure[index] = failure[index] or error.message
