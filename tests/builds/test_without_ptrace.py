"""Where the system forbids watching a build, the error says why, and its fix works."""

import subprocess
import sys

import pytest

from import_support import API_H, TOY_C, cc, tree
from support import need_tool

# As a container's profile does it.
FORBID_C = """#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(int count, char **words) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, FORBIDDEN, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, ANSWER),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {4, steps};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) || prctl(PR_SET_SECCOMP, 2L, &program)) {
        return 77;
    }
    return execvp(words[1], words + 1);
}"""
REFUSE, KILL = "SECCOMP_RET_ERRNO|EPERM", "SECCOMP_RET_KILL_PROCESS"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("call", "answer", "cause"),
    [
        ("ptrace", REFUSE, "ptrace"),
        ("ptrace", KILL, "ptrace"),
        ("prctl", REFUSE, "seccomp"),
    ],
)
def test_the_error_names_the_cause_and_a_fix_that_works(tmp_path, call, answer, cause):
    need_tool("make")
    files = {"api.h": API_H, "toy.c": TOY_C, "Makefile": "libtoy.a: toy.o\n\tar rcs $@ $^\n"}
    folder = tree(tmp_path / "toy", files)
    tree(tmp_path, {"forbid.c": FORBID_C})
    cc(tmp_path, "forbid.c", f"-DFORBIDDEN=SYS_{call}", f"-DANSWER={answer}", "-o", "forbid")

    def run():
        command = [tmp_path / "forbid", sys.executable, "-m", "sigscope", "list", folder]
        finished = subprocess.run(command, capture_output=True, text=True, check=False)
        if finished.returncode == 77:
            pytest.skip("this machine has no seccomp")
        return finished.returncode, " ".join(finished.stderr.split())

    status, said = run()
    assert status == 2
    assert f"the system forbids {cause}" in said
    assert "`sources`" in said
    tree(folder, {"sigscope.toml": 'sources = "toy.c"'})
    assert run()[0] == 0
