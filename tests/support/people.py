"""One fixed cast. Each name begins like its role."""

import factory
import pytest

from agentops.testing.stack import PASSWORD
from approvals.models import User
from approvals.people.accounts import set_groups, set_roles

__all__ = ["ada", "olga", "ravi", "rita", "root", "sam", "sue"]


class UserFactory(factory.django.DjangoModelFactory):
    class Meta:
        model = User
        skip_postgeneration_save = True

    username = factory.Sequence(lambda number: f"user{number}")
    password = factory.django.Password(PASSWORD)

    @factory.post_generation
    def holds(user, create, roles):
        set_roles(user, roles or [])


@pytest.fixture
def sam(db):
    return UserFactory(username="sam", holds=["staff"])


@pytest.fixture
def sue(db):
    return UserFactory(username="sue", holds=["staff"])


@pytest.fixture
def rita(db):
    return UserFactory(username="rita", holds=["reviewer"])


@pytest.fixture
def ravi(db):
    return UserFactory(username="ravi", holds=["reviewer"])


@pytest.fixture
def olga(db):
    return UserFactory(username="olga", holds=["operator"])


@pytest.fixture
def ada(db):
    return UserFactory(username="ada", holds=["admin"])


@pytest.fixture
def root(db):
    return UserFactory(username="root", is_superuser=True, is_staff=True)


def reviewer(name, *groups):
    user = UserFactory(username=name, holds=["reviewer"])
    set_groups(user, groups)
    return user
