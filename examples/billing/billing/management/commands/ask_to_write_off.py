from argparse import ArgumentParser
from typing import Any

from billing.console import ask_to_write_off
from billing.models import Invoice
from django.core.management import BaseCommand


class Command(BaseCommand):
    help = "Ask the console to write an invoice off, as one of your views would."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("invoice", type=int)
        parser.add_argument("ticket")

    def handle(self, *args: Any, invoice: int, ticket: str, **options: Any) -> str:
        ask_to_write_off(found := Invoice.objects.get(pk=invoice), ticket)
        return str(found.turn)
