//! Compiles CUDA C to machine code. This needs the NVRTC library, but no GPU.
//!
//! Machine code, unlike PTX, also loads when NVRTC is newer than the driver.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString};

use cudarc::nvrtc::{result, sys};

use crate::record::Kernel;
use crate::{Error, Result};

/// NVRTC's version, or what to install.
pub fn version() -> Result<String> {
    // SAFETY: this only tries to open the library, which cudarc's other functions would panic without.
    if !unsafe { sys::is_culib_present() } {
        return Err(Error::Device(
            "NVRTC was not found; install the CUDA toolkit, or `pip install nvidia-cuda-nvrtc-cu12`, \
             and add the folder that holds libnvrtc to LD_LIBRARY_PATH"
                .into(),
        ));
    }
    let (mut major, mut minor) = (0, 0);
    // SAFETY: the library is present, and both pointers are to live integers.
    unsafe { sys::nvrtcVersion(&mut major, &mut minor) }.result()?;
    Ok(format!("{major}.{minor}"))
}

/// Compiles a kernel for a compute capability, such as `(9, 0)`.
pub fn compile(kernel: &Kernel, (major, minor): (i32, i32)) -> Result<Vec<u8>> {
    let version = version()?;
    let source = CString::new(kernel.cuda()).map_err(|error| Error::Device(error.to_string()))?;
    let program = Program(result::create_program(&source, None)?);
    // SAFETY: the program is live, and its source outlives it.
    let compiled = unsafe { result::compile_program(program.0, &[format!("--gpu-architecture=sm_{major}{minor}")]) };
    match compiled {
        Ok(()) => program.machine_code(),
        Err(_) => Err(Error::Device(format!("NVRTC {version} cannot compile {}: {}", kernel.name, program.log()?))),
    }
}

struct Program(sys::nvrtcProgram);

impl Program {
    fn log(&self) -> Result<String> {
        // SAFETY: the program is live.
        let log = unsafe { result::get_program_log(self.0) }?;
        let text = CStr::from_bytes_until_nul(bytemuck::cast_slice(&log)).unwrap_or_default();
        Ok(text.to_string_lossy().into())
    }

    fn machine_code(&self) -> Result<Vec<u8>> {
        let mut size = 0;
        // SAFETY: the program is live and compiled.
        unsafe { sys::nvrtcGetCUBINSize(self.0, &mut size) }.result()?;
        let mut code = vec![0u8; size];
        // SAFETY: `code` has the size that NVRTC asked for.
        unsafe { sys::nvrtcGetCUBIN(self.0, code.as_mut_ptr().cast()) }.result()?;
        Ok(code)
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        // SAFETY: the program is live, and is not used again.
        let _ = unsafe { result::destroy_program(self.0) };
    }
}

impl From<result::NvrtcError> for Error {
    fn from(error: result::NvrtcError) -> Self {
        Self::Device(format!("NVRTC failed: {error}"))
    }
}
