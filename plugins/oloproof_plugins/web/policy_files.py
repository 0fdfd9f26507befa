"""Uploaded policies on a link, for a report, a ranking and a trend alike."""

from oloproof_core import OloproofError
from oloproof_core.kit import quote_name
from oloproof_plugins.web.forms import Form
from oloproof_plugins.web.links import Link
from oloproof_plugins.web.policies import PolicyText
from oloproof_plugins.web.uploads import as_read, import_options


def sent_with_files(form: Form) -> Link:
    """A link to no runs yet. Files that are read again keep the policies of their `report`."""
    link = Link.unpack(earlier) if (earlier := form.text("report")) else Link([])
    return link.with_uploaded([*link.uploaded, *map(PolicyText.read, form.files("policy"))])


def with_reading(link: Link, form: Form) -> Link:
    """With all that the form and the policies say of how to read the form's files."""
    stated = (policy.load().read.stated for policy in link.uploaded)
    read = as_read(*stated, vars(import_options(form)))
    return link.but(read=read, own=link.own.reading(read), is_of_uploads=True)


def with_policies(link: Link, form: Form) -> Link:
    """With the form's policies, once the files are no longer at hand."""
    if not (files := form.files("policy")):
        raise OloproofError("choose a policy file.")
    added = [*map(PolicyText.read, files)]
    for policy in added if link.is_of_uploads else ():
        # Passing over its clusters or scales could allow what the command blocks on those files.
        asked = as_read(link.read, policy.load().read.stated)
        if keys := [key for key in asked if asked[key] != link.read.get(key)]:
            raise OloproofError(
                f"{quote_name(policy.name)} says how to read the files ({', '.join(keys)}), "
                "and the server has not kept them. Upload them again with this policy."
            )
    link = link.with_uploaded([*link.uploaded, *added])
    return link.but(attempt=form.text("attempt") or link.attempt)


def without_policy(link: Link, form: Form) -> Link:
    """Less the one whose place the form gives."""
    kept = [policy for n, policy in enumerate(link.uploaded) if str(n) != form.text("remove")]
    has_stages = any(policy.load().stages for policy in kept)
    return link.with_uploaded(kept).but(attempt=link.attempt if has_stages else None)
