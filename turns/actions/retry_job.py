from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from approvals.models import Role, User
from approvals.people.accounts import require_role
from tools.base import clock
from tools.base.errors import Conflict, NotFound
from turns.jobs.queue import call_a_job_worker
from turns.models import BackgroundJob, JobStatus


def visible_jobs(user: User) -> QuerySet[BackgroundJob]:
    """A job that someone asked for reports on their teams' turns, so it is theirs alone."""
    require_role(user, Role.OPERATOR, to=_("see background jobs"))
    jobs = BackgroundJob.objects.all()
    return jobs if user.is_superuser else jobs.filter(Q(actor=None) | Q(actor=user))


@transaction.atomic
def retry_job(job_id: UUID, *, actor: User) -> BackgroundJob:
    """Give a failed job its attempts back. It goes on from its progress."""
    require_role(actor, Role.OPERATOR, to=_("retry a job"))
    job = visible_jobs(actor).select_for_update().filter(pk=job_id).first()
    if job is None:
        raise NotFound(_("There is no such job."))
    if job.status != JobStatus.FAILED:
        raise Conflict(_("Only a job that failed can be retried."), code="not_retryable")
    job.move_to(JobStatus.QUEUED)
    job.attempts, job.due_at = 0, clock.now()
    job.save()
    call_a_job_worker()
    return job
