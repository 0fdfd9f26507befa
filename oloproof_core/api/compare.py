"""`compare`: one comparison, from inputs to report."""

from collections.abc import Sequence

from oloproof_core.api.inputs import Side, read_inputs
from oloproof_core.errors import OloproofError
from oloproof_core.gate.context import Context
from oloproof_core.gate.decide import decide
from oloproof_core.interface import option
from oloproof_core.judges.history import Histories
from oloproof_core.judges.location import DEFAULT_JUDGES, JudgesFile
from oloproof_core.policy.settings import Policy, PolicyLike, check_attempt, load_policies
from oloproof_core.report.build import build_report
from oloproof_core.report.results import Report
from oloproof_core.scores.imported import ImportOptions
from oloproof_core.stats.intervals import DEFAULT_METHOD
from oloproof_core.store.runs import RunStore, StoreLike


def compare(
    baseline: Side,
    candidate: Side | None = None,
    *,
    policy: PolicyLike | Sequence[PolicyLike] | None = None,
    interval: str | None = None,
    judges: JudgesFile | None = DEFAULT_JUDGES,
    store: StoreLike | None = None,
    names: Sequence[str] = (),
    tool: str | None = None,
    importer: str | None = None,
    options: ImportOptions | None = None,
    select: Sequence[str] = (),
    by: str | Sequence[str] = (),
    attempt: str | None = None,
) -> Report:
    """Compare two runs, or describe one, and gate them if there is a policy.

    A list of inputs is one side: they are tries of one version.
    Given several policies, each decides under its own settings and the worst outcome stands.
    `by` names tags to group each criterion by. `attempt` sets the order of a policy's stages.
    Nothing is written unless a store is given, and then only once there is a report.
    """
    if policy is not None and interval is not None:
        raise OloproofError(
            f"{option('interval')} is for a report without a policy. Set `interval` there."
        )
    policies = [] if policy is None else load_policies(policy)
    by = [by] if isinstance(by, str) else by
    run_store = None if store is None else RunStore.of(store)
    inputs = read_inputs(
        baseline,
        candidate,
        names=names,
        tool=tool,
        importer=importer,
        options=options,
        select=select,
        policy=policies or None,
        by=by,
    )
    runs = inputs.runs
    check_attempt(policies, attempt)
    histories = Histories.read(judges)
    unruled = Policy.model_construct(interval=interval or DEFAULT_METHOD)
    contexts = [Context(runs, settings, histories, attempt) for settings in policies or [unruled]]
    verdicts = [verdict for context in contexts if policies for verdict in decide(context)]
    report = build_report(contexts, verdicts, by)
    if run_store:
        inputs.save(run_store)
    return report
