"""The files that say which of other people's code a project installs, and from where."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

KNOWN = {
    "Python": "pyproject.toml setup.py setup.cfg *requirements*.txt *requirements*.in "
    "requirements/*.txt requirements/*.in constraints*.txt pipfile pylock*.toml uv.toml pip.conf "
    "environment.yml environment.yaml conda-lock.yml pixi.toml",
    "JavaScript": "package.json package-lock.json npm-shrinkwrap.json pnpm-lock.yaml "
    "pnpm-workspace.yaml .pnpmfile.cjs bun.lockb bunfig.toml deno.json deno.jsonc bower.json "
    ".npmrc .yarnrc .yarnrc.yml",
    "Go": "go.mod go.sum go.work go.work.sum",
    "Rust": "cargo.toml .cargo/config.toml .cargo/config",
    "Ruby": "gemfile gems.rb gems.locked *.gemspec",
    "JVM": "pom.xml *.gradle *.gradle.kts *.lockfile *.versions.toml gradle-wrapper.properties "
    "*.sbt ivy.xml deps.edn project.clj",
    ".NET": "*.csproj *.fsproj *.vbproj packages.config packages.lock.json nuget.config "
    "directory.packages.props directory.build.props paket.dependencies",
    "Apple": "package.swift package.resolved podfile *.podspec cartfile cartfile.resolved",
    "C": "conanfile.txt conanfile.py vcpkg.json module.bazel",
    "Others": "*.lock composer.json mix.exs rebar.config pubspec.yaml *.cabal stack.yaml cpanfile "
    "flake.nix chart.yaml .terraform.lock.hcl .gitmodules .pre-commit-config.yaml",
}
GLOBS = [glob for globs in KNOWN.values() for glob in globs.split()]


def is_dependency(path: str, more: Iterable[str] = ()) -> bool:
    """At any depth, and in any letter case, as some file systems ignore it."""
    path = path.lower()
    name = path.rpartition("/")[2]
    return any(
        fnmatchcase(f"/{path}", f"*/{glob}") if "/" in glob else fnmatchcase(name, glob)
        for glob in (*GLOBS, *map(str.lower, more))
    )
