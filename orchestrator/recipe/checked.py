"""The base of everything that is validated, and the wording of its errors."""

from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import PydanticCustomError

from orchestrator.messages import suggest
from orchestrator.recipe.document import Document, Key


class Checked(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, strict=True, use_attribute_docstrings=True, defer_build=True
    )

    @classmethod
    def accepts_extra_key(cls, key: str, value: Any) -> bool:
        """Whether a key that is not a field is allowed here."""
        return False

    @classmethod
    def written_out(cls, value: Any) -> Any:
        """The mapping that a shorthand stands for."""
        return value

    @model_validator(mode="before")
    @classmethod
    def known_keys(cls, value: Any) -> Any:
        value = cls.written_out(value)
        if isinstance(value, dict):
            names = [field.alias or name for name, field in cls.model_fields.items()]
            for key in value:
                if key not in names and not cls.accepts_extra_key(key, value[key]):
                    context = {"key": key, "advice": suggest(key, names)}
                    raise PydanticCustomError("unknown_key", "unknown key. {advice}", context)
        return value


def validate[C: Checked](schema: type[C], value: Any, document: Document, key: Key = ()) -> C:
    """Validate the value that stands at `key` in a document."""
    try:
        return schema.model_validate(value)
    except ValidationError as failure:
        # Of the ways in which a union failed, the one that got furthest is what the user meant.
        error = max(failure.errors(), key=lambda e: (e["type"] == "unknown_key", len(e["loc"])))
    context, given, where = error.get("ctx", {}), error["input"], (*key, *error["loc"])
    match error["type"]:
        case "unknown_key":
            raise document.error((*where, context["key"]), error["msg"])
        case "missing":
            message = f"'{where[-1]}' is missing."
        case "value_error":
            message = str(context["error"])
        case "literal_error":
            choices = context["expected"].replace(" or ", ", ").replace("'", "").split(", ")
            message = f"{given!r} is not a choice here. {suggest(str(given), choices)}"
        case "model_type" | "dict_type":
            message = f"should be a mapping of keys to values, not {given!r:.80}."
        case "list_type":
            message = f"should be a list, such as [{given!s:.80}]."
        case _:
            message = f"{error['msg'].removeprefix('Input ')}, not {given!r:.80}."
    raise document.error(where, message)
