"""The scalable families of gen_families.py and stress_families.py, as files for tests."""

FAMILIES = [
    "butterfly",
    "chain",
    "concat",
    "cube",
    "diamond",
    "diamond_reshape",
    "dynamic_slice",
    "gather",
    "ledger",
    "normalize",
    "pad",
    "pooling",
    "products",
    "quaternion",
    "quaternion_concat",
    "reshape",
    "sinkhorn",
    "stencil",
    "transpose",
    "wide",
]

def family_files(name, visibility):
    """Writes FAMILY_SIZE.hlo for each family: one size to run, and two to compare."""
    cases = [(family, size) for family in FAMILIES for size in ([5, 12, 20] if family == "butterfly" else [12, 32, 128])]
    native.genrule(
        name = name,
        srcs = ["gen_families.py"],
        outs = ["%s_%d.hlo" % case for case in cases],
        cmd = " && ".join([
            "$(execpath @hlokit_env//:bin/python3) $< %s %d >$(RULEDIR)/%s_%d.hlo" % (case + case)
            for case in cases
        ]),
        tools = ["@hlokit_env//:bin/python3"],
        visibility = visibility,
    )

def stress_files(name, members):
    """Writes MEMBER.hlo for each member.

    Args:
      name: that of the rule.
      members: each is FAMILY_SIZE or FAMILY_fused_SIZE.
    """
    commands = []
    for member in members:
        family, _, size = member.rpartition("_")
        arguments = family.removesuffix("_fused") + " " + size + (" --fused" if family.endswith("_fused") else "")
        commands.append("$(execpath @hlokit_env//:bin/python3) $< %s >$(RULEDIR)/%s.hlo" % (arguments, member))
    native.genrule(
        name = name,
        srcs = ["//benchmarks/families:stress_families.py"],
        outs = [member + ".hlo" for member in members],
        cmd = " && ".join(commands),
        tools = ["@hlokit_env//:bin/python3"],
    )
