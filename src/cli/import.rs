//! `risec import`

use std::path::PathBuf;

use mlir_exchange::Source;
use risec::Result;

use super::output;

#[derive(clap::Args)]
pub struct Import {
    /// MLIR, as text or bytecode
    file: PathBuf,
    /// The function to import [default: every public one]
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// Where to write the RISE [default: standard output]
    #[arg(short, long, value_name = "PATH")]
    output: Option<PathBuf>,
}

impl Import {
    pub fn execute(&self) -> Result<()> {
        output::check_distinct(&[&self.file], self.output.as_deref())?;
        let module = risec::import(&Source::load(&self.file)?)?;
        let mut entries: Vec<Option<&str>> = module.imported().map(Some).collect();
        if self.entry.is_some() || entries.is_empty() {
            entries = vec![self.entry.as_deref()];
        }
        let each = entries
            .into_iter()
            .map(|entry| Ok(format!("{}\n", module.program(entry)?.to_string().trim_end())));
        let text = each.collect::<Result<Vec<String>>>()?.join("\n");
        match &self.output {
            Some(path) => output::write_files(&[(path.clone(), text.into_bytes())]),
            None => output::print(|out| out.write_all(text.as_bytes())),
        }
    }
}
