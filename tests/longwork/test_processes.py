import os
import signal

import pytest

from tests.longwork.child import run

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals and fork")

#: A kernel whose compiling goes on until `release` is set.
HELD_KERNEL = """
    from numba.extending import overload
    from penreg.solvers.kernel import kernel

    compiling, release = threading.Event(), threading.Event()

    def held(): ...

    @overload(held)
    def _():
        compiling.set()
        release.wait()
        return lambda: 7

    @kernel
    def seven():
        return held()

    def once_compiling(action):
        threading.Thread(target=lambda: (compiling.wait(), action())).start()
"""


def test_ctrl_c_stops_an_endless_search_and_later_fits_are_right(tmp_path):
    script = """
    def small():
        return penreg.best_subset("wage ~ .", penreg.datasets.load("CPS85")).params

    before = small()
    show = work.Bar.show

    def interrupt_once_under_way(bar, fraction):
        if 0 < fraction < 0.5 and any(t.name == "penreg" for t in threading.enumerate()):
            work.Bar.show = show
            ctrl_c()

    work.Bar.show, work.watched = interrupt_once_under_way, lambda: True
    rng = np.random.default_rng(1)
    x = rng.normal(size=(100, 70)) + rng.normal(size=(100, 1))
    try:
        penreg.BestSubset(rng.normal(size=100), x).fit(cv=None)
    except KeyboardInterrupt:
        print(small().equals(before))
    """
    # An orderly exit waits for the threads, so it shows that the search has ended too.
    done = run(tmp_path, script)
    assert (done.returncode, done.stdout) == (0, "True\n"), done.stderr


def test_a_script_ended_by_ctrl_c_does_not_wait_for_a_step_that_cannot_stop(tmp_path):
    done = run(tmp_path, "work.run(lambda: (ctrl_c(), threading.Event().wait()), seconds=9)")
    assert done.returncode == -signal.SIGINT


def test_ctrl_c_does_not_wait_for_the_compiler_and_one_line_says_why_it_waited(tmp_path):
    script = """
    once_compiling(ctrl_c)
    try:
        seven()
    except KeyboardInterrupt:
        release.set()
        print(seven())
    """
    done = run(tmp_path, HELD_KERNEL + script)
    assert done.stdout == "7\n"
    assert done.stderr == "penreg: compiling a solver; later calls will not wait.\n"


def test_a_child_forked_while_another_thread_compiles_can_fit(tmp_path):
    script = """
    threading.Thread(target=seven).start()
    compiling.wait()
    os.register_at_fork(before=release.set)
    if not os.fork():
        signal.alarm(200)
        fit = penreg.lasso("wage ~ age*educ*sex", penreg.datasets.load("CPS85"))
        print(fit, flush=True)
        os._exit(0)
    os.wait()
    """
    assert "3 of 7 nonzero" in run(tmp_path, HELD_KERNEL + script).stdout


def test_with_nowhere_to_keep_compiled_code_a_kernel_runs_and_promises_nothing(tmp_path):
    script = """
    from penreg.solvers.kernel import kernel

    print(kernel(lambda: 7)())
    """
    # Nobody, not even root, can make a folder where a file is.
    blocked = tmp_path / "__pycache__"
    blocked.touch()
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    done = run(tmp_path, script, **places)
    assert done.stdout == "7\n"
    assert "set NUMBA_CACHE_DIR" in done.stderr
    assert "will not wait" not in done.stderr
