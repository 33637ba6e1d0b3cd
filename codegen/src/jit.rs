//! Linking objects in memory with LLVM's ORC, so that running a kernel needs no linker and no file.

use std::ffi::{CStr, CString, c_void};
use std::ptr;
use std::sync::{LazyLock, Mutex};

use inkwell::llvm_sys::core::LLVMCreateMemoryBufferWithMemoryRangeCopy;
use inkwell::llvm_sys::error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use inkwell::llvm_sys::orc2::lljit::*;
use inkwell::llvm_sys::orc2::*;
use libloading::Library;

use crate::{Error, openmp};

/// What generated code may call, apart from OpenMP. The `f16` conversions of older processors are in libgcc.
static SYSTEM: LazyLock<Vec<Library>> = LazyLock::new(|| {
    // SAFETY: these are the system's own libraries, whose initialisers may run at any time.
    let open = |name| unsafe { Library::new(name) }.ok();
    ["libc.so.6", "libm.so.6", "libgcc_s.so.1"].into_iter().filter_map(open).collect()
});

/// Linked code, which is unmapped when this is dropped.
pub struct Jit {
    jit: LLVMOrcLLJITRef,
    /// Boxed, since LLVM holds its address.
    context: Box<Context>,
}

// SAFETY: an ORC session locks itself, and belongs to no thread.
unsafe impl Send for Jit {}
// SAFETY: as above, and what the callbacks change in the context is behind a lock.
unsafe impl Sync for Jit {}

struct Context {
    openmp: Option<&'static openmp::Runtime>,
    /// What LLVM would otherwise print.
    complaints: Mutex<Vec<String>>,
}

impl Jit {
    pub fn new(objects: &[Vec<u8>], openmp: Option<&'static openmp::Runtime>) -> Result<Self, Error> {
        crate::target::register_backends();
        let mut jit = ptr::null_mut();
        // SAFETY: without a builder, LLVM makes a session for this process.
        check(unsafe { LLVMOrcCreateLLJIT(&mut jit, ptr::null_mut()) })?;
        let this = Self { jit, context: Box::new(Context { openmp, complaints: Mutex::default() }) };
        let context = ptr::from_ref(&*this.context).cast_mut().cast();
        // SAFETY: the context outlives the session, which takes over the generator and each buffer.
        unsafe {
            let library = LLVMOrcLLJITGetMainJITDylib(jit);
            LLVMOrcExecutionSessionSetErrorReporter(LLVMOrcLLJITGetExecutionSession(jit), complain, context);
            LLVMOrcJITDylibAddGenerator(
                library,
                LLVMOrcCreateCustomCAPIDefinitionGenerator(define, context, keep),
            );
            for object in objects {
                let bytes = object.as_ptr().cast();
                let buffer =
                    LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes, object.len(), c"kernel".as_ptr());
                check(LLVMOrcLLJITAddObjectFile(jit, library, buffer))?;
            }
        }
        Ok(this)
    }

    /// Links what `symbol` needs, and gives its address.
    pub fn address(&self, symbol: &str) -> Result<*const c_void, Error> {
        let (name, mut address) = (CString::new(symbol).map_err(|cause| Error::Load(cause.to_string()))?, 0);
        // SAFETY: the session is alive, and the name is a C string.
        check(unsafe { LLVMOrcLLJITLookup(self.jit, &mut address, name.as_ptr()) }).map_err(|error| {
            let complaints = self.context.complaints.lock().ok();
            complaints.and_then(|all| all.first().cloned()).map_or(error, Error::Load)
        })?;
        Ok(ptr::with_exposed_provenance(address as usize))
    }
}

impl Drop for Jit {
    fn drop(&mut self) {
        // SAFETY: nothing uses the session afterwards.
        drop(check(unsafe { LLVMOrcDisposeLLJIT(self.jit) }));
    }
}

/// Defines the symbols that the libraries have. Asking them, and not the process, keeps out another OpenMP
/// runtime that the host program may have loaded.
extern "C" fn define(
    _: LLVMOrcDefinitionGeneratorRef,
    context: *mut c_void,
    _: *mut LLVMOrcLookupStateRef,
    _: LLVMOrcLookupKind,
    library: LLVMOrcJITDylibRef,
    _: LLVMOrcJITDylibLookupFlags,
    wanted: LLVMOrcCLookupSet,
    count: usize,
) -> LLVMErrorRef {
    // SAFETY: the context is that of `Jit::new`, and LLVM passes `count` names. A definition takes over one
    // reference to its name. The libraries are never unloaded.
    unsafe {
        let openmp = (*context.cast::<Context>()).openmp.map(|runtime| &runtime.library);
        let definition = |position| {
            let name = (*wanted.add(position)).Name;
            let text = CStr::from_ptr(LLVMOrcSymbolStringPoolEntryStr(name)).to_str().ok()?;
            let address =
                SYSTEM.iter().chain(openmp).find_map(|each| each.get::<*const c_void>(text).ok())?;
            LLVMOrcRetainSymbolStringPoolEntry(name);
            let exported = LLVMJITSymbolGenericFlags::LLVMJITSymbolGenericFlagsExported as u8;
            let flags = LLVMJITSymbolFlags { GenericFlags: exported, TargetFlags: 0 };
            let symbol =
                LLVMJITEvaluatedSymbol { Address: (*address).expose_provenance() as u64, Flags: flags };
            Some(LLVMOrcCSymbolMapPair { Name: name, Sym: symbol })
        };
        let mut found: Vec<_> = (0..count).filter_map(definition).collect();
        match found.is_empty() {
            true => ptr::null_mut(),
            false => LLVMOrcJITDylibDefine(library, LLVMOrcAbsoluteSymbols(found.as_mut_ptr(), found.len())),
        }
    }
}

extern "C" fn keep(_context: *mut c_void) {}

extern "C" fn complain(context: *mut c_void, error: LLVMErrorRef) {
    // SAFETY: the context is that of `Jit::new`.
    let context = unsafe { &*context.cast::<Context>() };
    if let (Err(Error::Load(message)), Ok(mut complaints)) = (check(error), context.complaints.lock()) {
        complaints.push(message);
    }
}

fn check(error: LLVMErrorRef) -> Result<(), Error> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: taking the message consumes the error, and the message is freed once it is copied.
    unsafe {
        let message = LLVMGetErrorMessage(error);
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeErrorMessage(message);
        Err(Error::Load(text))
    }
}
