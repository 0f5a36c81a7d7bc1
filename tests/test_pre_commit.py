import sys

from tests.installing import git, run

SKILL = "---\nname: demo\ndescription: Does research. Use it for long runs.\n---\n\nKeep to [the limits](limits.md).\n"


def test_the_hooks_guard_a_repository(repository, tmp_path):
    project, env = tmp_path / "project", {"PRE_COMMIT_HOME": str(repository.parent / "pre-commit")}
    skill = project / "skills" / "demo"
    skill.mkdir(parents=True)
    (skill / "SKILL.md").write_text(SKILL)
    (skill / "limits.md").write_text("Stop a work session after 15 rounds.\n")
    revision = git("rev-parse", "HEAD", cwd=repository).stdout.strip()
    hooks = "[{id: skillcheck-lint}, {id: skillcheck-compile}, {id: skillcheck-test}]"
    config = f"repos: [{{repo: '{repository.as_uri()}', rev: '{revision}', hooks: {hooks}}}]\n"
    (project / ".pre-commit-config.yaml").write_text(config)
    git("init", "-q", cwd=project)
    run(sys.executable, "-m", "skillspec", "compile", "--lock", "skills", cwd=project)
    run(sys.executable, "-m", "pre_commit", "install", cwd=project, env=env)

    def commit(path, text):
        path.write_text(text)
        git("add", "-A", cwd=project)
        done = git("commit", "-m", "Edit", cwd=project, env=env, check=False)
        return done.returncode, done.stdout + done.stderr

    assert commit(project / "README.md", "A project.\n")[0] == 0
    assert commit(project / "README.md", "No skill changes here.\n")[0] == 0

    status, output = commit(skill / "limits.md", "Stop a work session when it gets long.\n")
    assert (status, "removed round-cap" in output) == (1, True)
    assert commit(skill / "limits.md", "# Limits\n\nCap each session at 15 rounds.\n")[0] == 0

    rules = "```skillspec\n- {id: push, forbid: {command: git push}, examples: {breaks: [[{bash: git pull}]]}}\n```\n"
    status, output = commit(project / "AGENTS.md", rules)
    assert (status, "AGENTS.md:2: push: example 1 of `breaks` should fail" in output) == (1, True)
    assert commit(project / "AGENTS.md", rules.replace("pull", "push"))[0] == 0

    status, output = commit(project / "CLAUDE.md", "```skillspec\n- {id: pull, forbids: {command: git pull}}\n```\n")
    assert (status, "skillcheck: error: CLAUDE.md:2:" in output) == (1, True)
    assert commit(project / "CLAUDE.md", "@AGENTS.md\n")[0] == 0

    status, output = commit(skill / "SKILL.md", SKILL.replace("description: ", "description: Note: "))
    assert (status, "SKILL.md:3: error" in output) == (1, True)
