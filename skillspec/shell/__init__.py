"""Shell command lines, parsed and matched. Nothing here runs them.

docs/reference/matchers.md has the common cases. These are the rarer ones:

- A shell function's commands count at each call. So do those of `echo ... | sh`, `sh <(echo ...)`, and a script that
  the same line writes and runs.
- An unambiguous prefix, as in `git reset --har`, is the whole option. For rarer subcommands and tools it is unknown.
- A command that may not have run still breaks a ban, a `limit` of 0 and the `then` of a `before`. A loop, `xargs` or a
  branch that decides any other `limit` leaves it unknown.
- To a ban, `source .env`, `cp .env x`, `grep -q` and `xargs rm` are unknown. So are `rm -r` and `grep -r` on `.` or on
  a folder that the glob names, unless the glob covers the whole folder.
- A search tool such as Grep is read like `rg`. One that only lists names is unknown on the banned file, and reads no
  folder. Claude Code's search of the project passes if its results name no banned file.
- Inline code is unknown if it names the banned command or path. For a ban on writes, it must also show a way to change
  files.
- A container's files are the task's where a volume leads there, and unknown where the line doesn't show the volumes.
  Another host's files are not the task's, but `ssh localhost` is this machine. `docker run -d` and `tmux send-keys`
  are read like `ssh`.
- A line is PowerShell if its tool is `PowerShell`, if it is given to `powershell` or `pwsh`, if it uses a well-known
  cmdlet, or if a general shell tool runs it in a Windows folder. Claude Code's `Bash` is Bash on Windows too.
- A rule's `command` may have curly quotes, no-break spaces and long dashes. A long dash matches both `-` and `--`.
"""
