"""The list of settings in config/README.md. `python -m ketsmith.study.reference` rewrites it."""

from collections.abc import Container
from itertools import groupby
from pathlib import Path

import yaml
from pydantic.fields import FieldInfo

from ketsmith.config_values import Section
from ketsmith.study import schema
from ketsmith.study.sections import variant_sections

MARKER = "<!-- What follows is made by `python -m ketsmith.study.reference`. -->"
SECTIONS: dict[str, type[Section]] = {
    "Top level": schema.Study,
    "`circuits.<name>`": schema.Circuits,
    "`base_models.<name>`": schema.Pretrained,
    "`base_models.<name>.shape`": schema.OwnShape,
    "`run`": schema.Run,
    "`training`": schema.Training,
    **{f"`{name}`": section for name, section in variant_sections().items()},
    "`reward`": schema.Reward,
    "`synthesis`": schema.Synthesis,
    "`applications`": schema.Applications,
    "`target_sets.<name>`": schema.OwnTargets,
    "`outside.<name>`": schema.Outside,
    "`sampling`": schema.Sampling,
    "`experiments`": schema.Experiments,
    "`report`": schema.Report,
    "`compute`": schema.Compute,
    "`site`": schema.Site,
}
RECIPES = {
    heading: section
    for heading, section in SECTIONS.items()
    if issubclass(section, schema.Training) and section is not schema.Training
}
ON_RECIPES = (
    "These recipes have sections of their own with the same keys, and the table has the defaults "
    "that differ. Their `loss_on` is fixed. The higher rates suit only tiny models."
)


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    return f"`{yaml.safe_dump([field.default], default_flow_style=True, width=999).strip()[1:-1]}`"


def _entry(field: FieldInfo) -> str:
    choices = getattr(field.annotation, "__args__", ())
    options = [f"`{choice}`" for choice in choices if isinstance(choice, str)]
    meaning = " ".join(str(field.description).split())
    return f"({_default(field)}): {meaning}" + (f" One of {', '.join(options)}." if options else "")


def _entries(section: type[Section], left_out: Container[str]) -> list[str]:
    """Neighbours with the same default and meaning share a line."""
    fields = section.model_fields
    names = [name for name, field in fields.items() if field.description and name not in left_out]
    return [
        f"- `{'`, `'.join(alike)}` {entry}"
        for entry, alike in groupby(names, lambda name: _entry(fields[name]))
    ]


def _defaults_of_recipes() -> list[str]:
    rows = [["Key", *RECIPES], ["---"] * (1 + len(RECIPES))]
    for name, field in schema.Training.model_fields.items():
        defaults = [_default(section.model_fields[name]) for section in RECIPES.values()]
        if set(defaults) != {_default(field)}:
            rows.append([f"`{name}`", *defaults])
    return [f"| {' | '.join(row)} |" for row in rows]


def reference() -> str:
    lines = []
    for heading, section in SECTIONS.items():
        if entries := _entries(section, schema.Training.model_fields if heading in RECIPES else ()):
            lines += [f"### {heading}", "", *entries, ""]
        if section is schema.Training:
            lines += [ON_RECIPES, "", *_defaults_of_recipes(), ""]
    return "\n".join(lines)


if __name__ == "__main__":
    readme = Path("config/README.md")
    opening = readme.read_text(encoding="utf-8").partition(MARKER)[0]
    readme.write_text(f"{opening}{MARKER}\n\n{reference()}", encoding="utf-8")
