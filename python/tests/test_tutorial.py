import re
import shutil
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def test_the_tutorial_does_what_it_shows(pytester):
    page = (ROOT / "docs/triton.md").read_text()
    kernel, test, fix = re.findall(r"(?s)```python\n(.*?)```", page)
    (shown,) = re.findall(r"(?s)```text\n(.*?)```", page)
    for name, quoted in (("gemv.py", kernel), ("test_gemv.py", test)):
        copy = Path(shutil.copy(ROOT / "examples/triton/first" / name, pytester.path))
        assert quoted in copy.read_text()

    assert shown in pytester.runpytest_subprocess("--assay").stdout.str()

    source = Path("gemv.py")
    source.write_text(re.sub(r" +a = tl.load.*\n", fix, source.read_text()))
    replay = shown.partition("replay: pytest ")[2].split()
    pytester.runpytest_subprocess(*replay).assert_outcomes(passed=1)
