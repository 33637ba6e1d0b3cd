//! End-to-end tests. They share one binary, because linking LLVM is slow.

mod auto;
mod bench;
mod build;
mod c_abi;
mod devices;
mod differential;
mod dots;
mod explore;
mod failures;
mod gpu;
mod gpu_hosts;
mod import;
mod inout;
mod irregular;
mod manual;
mod npu;
mod opt;
mod programs;
mod report;
mod run;
mod sandbox;
mod schedules;
mod tables;
mod tensor_cores;
mod tune;
