/* Hidden visibility would not reach LLVM's prebuilt archives, which XLA has a copy of too. */
{
  global: hlokit_*;
  local: *;
};
