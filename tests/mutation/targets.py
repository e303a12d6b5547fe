"""The files to mutate are those that the manual lists as trusted, so the two cannot drift apart."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def listed(heading):
    """The paths, below the package, in the last column of the table under this heading."""
    section = (ROOT / "docs/evidence.md").read_text().split(f"# {heading}\n")[1].split("\n#")[0]
    cells = (row.split("|")[-2] for row in section.splitlines() if row.startswith("|"))
    return [path for cell in cells for path in re.findall("`(.*?)`", cell)]


def files(names):
    """From the root of the project, with each folder replaced by all that it holds."""
    paths = (ROOT / "uhaverify" / name for name in names)
    found = (x for path in paths for x in (sorted(path.rglob("*.py")) if path.is_dir() else [path]))
    return [path.relative_to(ROOT) for path in dict.fromkeys(found)]


TARGETS = listed("The trusted files")
# No test that compares with stored text or node numbers, as it would kill harmless mutants too.
ORACLES = [
    "trust/test_mutants.py", "trust/test_mutants_verdicts.py", "trust/test_mutants_encodings.py",
    "trust/test_mutants_lowering.py", "trust/test_parts.py", "engines/test_composition.py",
    "engines/test_pairs.py", "engines/test_protocols.py",
    "trust/test_planted.py", "encode/test_machine.py", "encode/test_unrolled.py",
    "engines/test_engines.py", "engines/test_unrolling.py",
    "lowering/test_bimachines.py", "models/test_arithmetic.py",
    "models/test_blocks.py", "models/test_cascade.py", "models/test_first_order.py",
    "models/test_models.py", "models/test_regex.py", "formats/test_automaton_files.py",
    "formats/test_builtin_languages.py", "formats/test_json.py", "formats/test_rename.py",
    "formats/test_round_trip.py", "formats/test_text.py", "formats/test_weights.py",
    "questions/test_certificates.py", "questions/test_classify.py", "questions/test_intent.py",
    "questions/test_questions.py", "searches/test_fidelity.py", "searches/test_search.py",
    "searches/test_synth.py", "models/test_combination.py", "models/test_evaluator.py",
    "formats/test_ltlf.py", "formats/test_powers.py", "questions/test_c_rasp.py",
    "questions/test_predicts.py", "questions/test_separation.py", "softmax",
    "mutation/campaign_cases.py",
]  # fmt: skip
