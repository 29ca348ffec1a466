"""The list of settings in config/README.md. `python -m ketsmith.study.reference` rewrites it."""

from pathlib import Path

import yaml

from ketsmith.config_values import Section
from ketsmith.study import schema

MARKER = "<!-- What follows is made by `python -m ketsmith.study.reference`. -->"
SECTIONS: dict[str, type[Section]] = {
    "Top level": schema.Study,
    "`circuits.<name>`": schema.Circuits,
    "`base_models.<name>`": schema.Pretrained,
    "`run`": schema.Run,
    "`training` and `oracle`": schema.Training,
    "`fidelity`": schema.FidelityTraining,
    "`stepwise`": schema.Stepwise,
    "`beam`": schema.Beam,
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


def reference() -> str:
    lines = []
    for heading, section in SECTIONS.items():
        lines += [f"### {heading}", "", "| Key | Default | Meaning |", "| --- | --- | --- |"]
        for name, field in section.model_fields.items():
            if field.description:
                value = "required" if field.is_required() else field.default
                default = yaml.safe_dump([value], default_flow_style=True, width=999).strip()[1:-1]
                choices = getattr(field.annotation, "__args__", ())
                options = [f"`{choice}`" for choice in choices if isinstance(choice, str)]
                meaning = field.description + (f" One of {', '.join(options)}." if options else "")
                lines.append(f"| `{name}` | `{default}` | {meaning} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    readme = Path("config/README.md")
    opening = readme.read_text(encoding="utf-8").partition(MARKER)[0]
    readme.write_text(f"{opening}{MARKER}\n\n{reference()}", encoding="utf-8")
