// This file lets the assembly's functions be declared on architectures that have no assembly. There,
// every call is behind a constant that is false, so the linker never looks for them.
