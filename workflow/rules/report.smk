import re

from ketsmith.report.items import ITEMS

for item in ITEMS:

    rule:
        name:
            item.rule
        input:
            study.inputs(item.kind),
        output:
            **{
                key: (
                    report(path, caption="captions/item.rst", category=f"{item.kind.title()}s")
                    if key in ("png", "csv")
                    else path
                )
                for key, path in study.outputs(item.kind).items()
            },
        log:
            study.log(item.kind),
        wildcard_constraints:
            name=re.escape(item.name),
        localrule: True
        conda:
            "../../envs/cpu.yaml"
        params:
            **study.params(item.kind),
            caption=f"{item.title}. {item.caption}",
        shell:
            study.command


rule write_report:
    """One self-contained page with every figure and table."""
    input:
        study.inputs("report"),
    output:
        **study.outputs("report"),
    log:
        study.log("report"),
    wildcard_constraints:
        name=study.names("report"),
    localrule: True
    conda:
        "../../envs/cpu.yaml"
    params:
        **study.params("report"),
    shell:
        study.command
