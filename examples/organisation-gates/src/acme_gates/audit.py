"""A record for the release log: the runs, the decisions and the code that made them."""

from oloproof_core import Report, hookimpl, printable

# The log holds no figures, so it suits every kind of criterion.
kinds = ("pass_fail", "score", "amount", "preference")


@hookimpl
def oloproof_report(report: Report) -> str:
    lines = [
        f"gate {report.gate.outcome if report.gate else 'none'}",
        *(f"{run.role} {run.id} {run.name}" for run in report.runs),
        *(f"rule {d.rule} {d.state} {d.reason}" for d in report.decisions),
        *(f"plugin {p.name} {p.package} {p.version}" for p in report.plugins),
    ]
    return "".join(f"{printable(line)}\n" for line in lines)


@hookimpl
def oloproof_report_suffix() -> str:
    return ".log"
