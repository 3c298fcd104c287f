"""A draft batch's preview, as the API presents it."""

from rest_framework import serializers

from turns.batches.fields import Field
from turns.batches.preview import Preview
from turns.batches.questions import Question, remarks
from turns.batches.tasks import Task


class BatchFieldSerializer(serializers.Serializer[Field]):
    name = serializers.CharField()
    title = serializers.CharField()
    kind = serializers.CharField()
    is_required = serializers.BooleanField()
    is_list = serializers.BooleanField()


class BatchQuestionSerializer(serializers.Serializer[Question]):
    key = serializers.CharField()
    text = serializers.CharField()
    options = serializers.DictField(child=serializers.CharField())
    answer = serializers.CharField(help_text="Empty until it is answered.")


class BatchTaskSerializer(serializers.Serializer[Task]):
    number = serializers.IntegerField(source="row.number", help_text="In the file.")
    is_good = serializers.BooleanField()
    message = serializers.CharField()
    input = serializers.DictField(help_text="For a good row, exactly what will be submitted.")
    errors = serializers.ListField(child=serializers.CharField())  # type: ignore[assignment]
    duplicate_of = serializers.IntegerField(allow_null=True)
    ran_in = serializers.UUIDField(source="ran_in.pk", allow_null=True)


class BatchPreviewSerializer(serializers.Serializer[Preview]):
    digest = serializers.CharField(help_text="Send it back as `seen_digest` to start.")
    obstacles = serializers.ListField(child=serializers.CharField())
    sheets = serializers.SerializerMethodField()
    sheet = serializers.CharField(source="choices.sheet")
    header_row = serializers.IntegerField(source="choices.header_row")
    headings = serializers.SerializerMethodField(help_text="By the column's letter.")
    agent_fields = BatchFieldSerializer(many=True, source="form.fields")
    columns = serializers.DictField(child=serializers.CharField(), source="choices.columns")
    fixed = serializers.DictField(child=serializers.CharField(), source="choices.fixed")
    questions = BatchQuestionSerializer(many=True)
    remarks = serializers.SerializerMethodField()
    same_file_as = serializers.UUIDField(source="same_file.pk", allow_null=True)
    counts = serializers.SerializerMethodField()
    rows = BatchTaskSerializer(many=True, source="tasks")

    def get_sheets(self, preview: Preview) -> list[str]:
        return [each.name for each in preview.sheets]

    def get_headings(self, preview: Preview) -> dict[str, str]:
        return {each.letter: each.heading for each in preview.table.columns}

    def get_remarks(self, preview: Preview) -> list[str]:
        return list(remarks(preview.sheets, preview.table, preview.sources, preview.choices.zone))

    def get_counts(self, preview: Preview) -> dict[str, int]:
        return {
            "rows": len(preview.tasks),
            "good": len(preview.good),
            "errors": len(preview.faulty),
            "duplicates": len(preview.duplicates),
            "repeats": len(preview.repeats),
        }
