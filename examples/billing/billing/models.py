from django.db import models


class Invoice(models.Model):
    customer = models.CharField(max_length=100)
    open_cents = models.PositiveIntegerField()
    turn = models.UUIDField(null=True, help_text="The console's turn that was last asked about it.")
    outcome = models.CharField(max_length=20, blank=True, help_text="What became of that turn.")

    def __str__(self) -> str:
        return f"Invoice {self.pk}"


class WriteOff(models.Model):
    key = models.CharField(max_length=200, unique=True)
    invoice = models.ForeignKey(Invoice, models.PROTECT)
    cents = models.PositiveIntegerField()

    def __str__(self) -> str:
        return f"{self.cents} cents of {self.invoice}"
