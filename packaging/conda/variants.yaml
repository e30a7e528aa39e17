cxx_compiler: [gxx]
cxx_compiler_version: ["14"]
c_stdlib: [sysroot]
# The oldest glibc that the package runs on, that of RHEL 8.
c_stdlib_version: ["2.28"]
