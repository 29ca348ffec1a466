"""Stage: prompt testing. What does the base model answer, before any training, for easy states?"""

import numpy as np

from ketsmith.data.prompts import question
from ketsmith.data.target_file import Target
from ketsmith.files import read_json, write_json
from ketsmith.generators.llm.adapter import base_network
from ketsmith.generators.llm.hardware import choose_hardware
from ketsmith.generators.llm.sampler import Sampler
from ketsmith.jobs.job import Job

REPLY_TOKENS = 160
GREEDY = {"seed": 0, "beams": 1, "temperature": 1.0, "top_k": 1, "top_p": 1.0}
EASY_STATES = np.array([[0.5, 0.5, 0.5, 0.5], [0.71, 0, 0, 0.71]], dtype=complex)


def run(job: Job) -> None:
    hardware = choose_hardware(job.machine, job.settings["precision"])
    base = read_json(job.input("base"))
    encoding = {
        "base": base,
        "language": "qasm",
        "prompt": "full",
        "new_tokens": [],
        "head_ids": None,
        "answer_limit": REPLY_TOKENS,
        "length_counts": [0] * REPLY_TOKENS,
    }
    sampler = Sampler(base_network(encoding, hardware), encoding, hardware)
    targets = [Target(index, state, state, state, None) for index, state in enumerate(EASY_STATES)]
    replies = [
        {"question": question(target.shown, "qasm", "full"), "reply": sample.text}
        for target, sample in zip(targets, sampler.sample(targets, 0, 1, GREEDY), strict=True)
    ]
    write_json(job.output("replies"), {"source": base["source"], "replies": replies})
