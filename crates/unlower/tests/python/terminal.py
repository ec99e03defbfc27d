"""usage: terminal.py UNLOWER FOLDER CASE

Runs unlower or a shell on a pseudo-terminal.
"""

import os
import pty
import select
import shlex
import subprocess
import sys
import termios
from pathlib import Path

BINARY, FOLDER, CASE = sys.argv[1:]
# It only ends a test that would otherwise wait for ever.
PATIENCE_SECONDS = 120
ERASE = b"\r\x1b[2K"


class Screen:
    def __init__(self, *command: str, columns: int = 200) -> None:
        self.child, self.terminal = pty.fork()
        if not self.child:
            termios.tcsetwinsize(0, (24, columns))
            os.execvpe(command[0], command, os.environ | {"TERM": "xterm", "HOME": FOLDER})

    def until(self, wanted: bytes) -> bytes:
        seen = b""
        while wanted not in seen:
            assert select.select([self.terminal], [], [], PATIENCE_SECONDS)[0], (wanted, seen)
            seen += os.read(self.terminal, 1)
        return seen

    def type(self, text: str) -> None:
        os.write(self.terminal, text.encode())


def progress() -> None:
    # Reading a pipe takes as long as this test likes.
    name = "\x1b]0;title\x07" + "long" * 30
    os.mkfifo(name)
    screen = Screen(BINARY, "print", name, columns=60)
    seen = screen.until("…".encode())
    assert seen.startswith(ERASE + b"reading \\u{1b}]0;title") and len(seen.removeprefix(ERASE).decode()) < 60, seen
    Path(name).write_text("module {}")
    assert screen.until(b'"builtin.module"').endswith(ERASE + b'"builtin.module"')
    assert os.waitpid(screen.child, 0)[1] == 0


def export() -> None:
    Path("a.wgsl").write_text("// a\u202eb\nfn last() {}")
    screen = Screen(BINARY, "export", "a.wgsl", "--to", "wgsl")
    assert b"// a\\u{202e}b" in screen.until(b"fn last")
    assert "// a\u202eb" in subprocess.check_output([BINARY, "export", "a.wgsl", "--to", "wgsl"]).decode()


def complete(shell: list[str], load: str) -> None:
    Path("network.mlirbc").touch()
    screen = Screen(*shell)
    # What is typed before the line editor has the terminal may be lost, so each line waits for the prompt.
    screen.type(f"""{load}; unlower() {{ printf '%s:%s:\\n' got "$*"; }}; PS1=re''ady.\n""")
    for typed, wanted in [
        ("vie\ta", "view a"),
        ("export a --to safet\t", "export a --to safetensors"),
        ("fuzz tvm --stag\tker\t", "fuzz tvm --stage kernel"),
        ("netw\t--stri\t", "network.mlirbc --strict"),
        ("view netw\t", "view network.mlirbc"),
    ]:
        screen.until(b"ready.")
        screen.type(f"unlower {typed}\n")
        screen.until(b"got:")
        assert (got := screen.until(b":").decode().replace("=", " ")) == f"{wanted}:", (typed, got)
    os.close(screen.terminal)


def bash() -> None:
    complete(["bash", "--norc", "--noprofile"], f'eval "$({shlex.quote(BINARY)} completions bash)"')


def zsh() -> None:
    load = f"{shlex.quote(BINARY)} completions zsh > _unlower; fpath=($PWD $fpath); autoload compinit; compinit -u"
    complete(["zsh", "-f"], load)


os.chdir(FOLDER)
{case.__name__: case for case in (progress, export, bash, zsh)}[CASE]()
print("it holds")
