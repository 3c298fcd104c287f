from argparse import ArgumentParser
from typing import Any

from billing.models import WriteOff
from django.core.management import BaseCommand
from django.db.models import Sum


class Command(BaseCommand):
    help = "Print how many cents have been written off for a customer."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("customer")

    def handle(self, *args: Any, customer: str, **options: Any) -> str:
        theirs = WriteOff.objects.filter(invoice__customer=customer)
        return str(theirs.aggregate(cents=Sum("cents", default=0))["cents"])
