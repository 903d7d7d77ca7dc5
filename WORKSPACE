workspace(name = "hlokit")

load("//bazel:repos.bzl", "hlokit_offline_stubs", "hlokit_repositories")

hlokit_offline_stubs()

hlokit_repositories()
