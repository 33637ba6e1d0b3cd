//! A source file with everything that it imports, parsed and checked.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use crate::checked::Def;
use crate::infer::{self, Context};
use crate::syntax::{self, Item};
use crate::{Declaration, Diagnostic, Program, RuleDef, Span, StrategyDef, elaborate, limits};

/// The definitions, rules and strategies of a file and its imports.
///
/// Loading recurses over a program, so one that nests thousands of levels needs a large stack.
#[derive(Clone)]
pub struct Module {
    name: String,
    files: Vec<SourceFile>,
    /// Those of the file and of its imports, in order.
    defs: Vec<Named>,
    /// The file's own `main`, else its last definition, else likewise among the imports.
    default_entry: Option<Arc<Def>>,
    /// Entries that come from another language, or why they could not.
    imported: Vec<(String, Result<Program, Diagnostic>)>,
    declarations: Vec<Declaration>,
    rules: Vec<RuleDef>,
    strategies: Vec<StrategyDef>,
    sketches: Vec<StrategyDef>,
}

/// A file, as one `import` reached it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceFile {
    pub name: String,
    /// The same for all names of one file.
    pub identity: PathBuf,
    /// Empty if an earlier import has loaded the file.
    pub text: String,
}

/// A definition, and its name as written.
type Named = (String, Arc<Def>);

static PRELUDE: LazyLock<Vec<Named>> = LazyLock::new(|| {
    let source = Span::whole("prelude.rise", include_str!("prelude.rise"));
    Loader { in_prelude: true, ..Loader::default() }.items(&source).expect("the prelude is well typed")
});

impl Module {
    pub fn load(path: &Path) -> Result<Self, Diagnostic> {
        let mut loader = Loader::default();
        let defs = loader.file(path, None)?;
        Ok(loader.into_module(&path.display().to_string(), defs))
    }

    /// Errors call the text `name`, and imports are relative to a file of that name.
    pub fn from_source(name: &str, text: &str) -> Result<Self, Diagnostic> {
        let mut loader = Loader::default();
        let defs = loader.items(&Span::whole(name, text.strip_prefix('\u{feff}').unwrap_or(text)))?;
        Ok(loader.into_module(name, defs))
    }

    /// Loads the first of the files that [`Self::files`] gave, without looking at the disk.
    pub fn from_files(files: &[SourceFile]) -> Result<Self, Diagnostic> {
        let SourceFile { name, text, .. } =
            files.first().ok_or_else(|| Diagnostic::new("there is no file to load"))?;
        let mut loader = Loader { given: Some(files.into()), ..Loader::default() };
        let defs = loader.items(&Span::whole(name, text))?;
        Ok(loader.into_module(name, defs))
    }

    /// The module's own text, and then that of each import.
    pub fn files(&self) -> &[SourceFile] {
        &self.files
    }

    /// A module of entries that were not written in RISE.
    pub fn from_programs(name: &str, programs: Vec<(String, Result<Program, Diagnostic>)>) -> Self {
        Self { imported: programs, ..Loader::default().into_module(name, Vec::new()) }
    }

    /// The names of the entries that [`Self::from_programs`] was given.
    pub fn imported(&self) -> impl Iterator<Item = &str> {
        self.imported.iter().map(|(name, _)| name.as_str())
    }

    /// The definition called `entry`, or the default one, with all that it uses inlined.
    pub fn program(&self, entry: Option<&str>) -> Result<Program, Diagnostic> {
        let named = self.imported.iter().find(|(name, _)| name == entry.unwrap_or("main"));
        if let Some((_, program)) = named.or(self.imported.last().filter(|_| entry.is_none())) {
            return program.clone();
        }
        let Some(name) = entry else {
            let missing = || Diagnostic::new(format!("`{}` has no definition to compile", self.name));
            return elaborate::program(self.default_entry.as_ref().ok_or_else(missing)?);
        };
        let Some((_, def)) = self.defs.iter().rfind(|(own, _)| own == name) else {
            let names: Vec<&str> =
                self.defs.iter().map(|(name, _)| name.as_str()).chain(self.imported()).collect();
            let error = Diagnostic::new(format!("`{}` has no definition called `{name}`", self.name));
            let error =
                if names.is_empty() { error } else { error.note(format!("it defines {}", names.join(", "))) };
            return Err(error.suggest(name, names));
        };
        elaborate::program(def)
    }

    /// Whether there is an entry for [`Self::program`]. A file may hold only rules and strategies.
    pub fn has_definitions(&self) -> bool {
        self.default_entry.is_some() || !self.imported.is_empty()
    }

    /// The `associative def`s, with those of imported files.
    pub fn declarations(&self) -> &[Declaration] {
        &self.declarations
    }

    /// In order, with those of imported files where the import stands.
    pub fn rules(&self) -> &[RuleDef] {
        &self.rules
    }

    /// In order, with those of imported files where the import stands.
    pub fn strategies(&self) -> &[StrategyDef] {
        &self.strategies
    }

    /// In order, with those of imported files where the import stands.
    pub fn sketches(&self) -> &[StrategyDef] {
        &self.sketches
    }
}

#[derive(Default)]
struct Loader {
    in_prelude: bool,
    /// If present, all the files that there are.
    given: Option<Vec<SourceFile>>,
    files: Vec<SourceFile>,
    loaded: HashMap<PathBuf, Vec<Named>>,
    /// The files being loaded, each imported by the one before, with their names in errors.
    loading: Vec<(PathBuf, String)>,
    declarations: Vec<Declaration>,
    rules: Vec<RuleDef>,
    strategies: Vec<StrategyDef>,
    sketches: Vec<StrategyDef>,
}

impl Loader {
    fn into_module(self, name: &str, defs: Vec<Named>) -> Module {
        let entry = |own_only: bool| {
            let mut candidates = defs.iter().filter(|(_, def)| !own_only || def.span.file_name() == name);
            let main = candidates.clone().rfind(|(name, _)| name == "main");
            main.or_else(|| candidates.next_back()).map(|(_, def)| def.clone())
        };
        let default_entry = entry(true).or_else(|| entry(false));
        let Self { files, declarations, rules, strategies, sketches, .. } = self;
        Module {
            name: name.into(),
            files,
            defs,
            default_entry,
            imported: Vec::new(),
            declarations,
            rules,
            strategies,
            sketches,
        }
    }

    /// The definitions that a file makes visible.
    fn file(&mut self, path: &Path, import: Option<&Span>) -> Result<Vec<Named>, Diagnostic> {
        let placed = |error: Diagnostic| import.into_iter().fold(error, Diagnostic::at);
        let name = path.display().to_string();
        let given = self.given.as_ref().map(|files| files.iter().find(|file| file.name == name).cloned());
        let identity = match &given {
            Some(file) => file.as_ref().map_or_else(|| path.into(), |file| file.identity.clone()),
            None => path.canonicalize().unwrap_or_else(|_| path.into()),
        };
        if let Some(defs) = self.loaded.get(&identity) {
            self.files.push(SourceFile { name, identity, text: String::new() });
            return Ok(defs.clone());
        }
        if let Some(first) = self.loading.iter().position(|(own, _)| *own == identity) {
            let cycle: Vec<&str> = self.loading[first..].iter().map(|(_, name)| name.as_str()).collect();
            let note = format!("{} imports {name}", cycle.join(" imports "));
            return Err(placed(Diagnostic::new("these imports form a cycle").note(note)));
        }
        let text = match given {
            Some(file) => file.map(|file| file.text).ok_or_else(|| "it is not among the files".into()),
            None => read(path),
        };
        let text = text.map_err(|cause| placed(Diagnostic::new(format!("cannot read `{name}`: {cause}"))))?;
        self.loading.push((identity.clone(), name.clone()));
        let defs = self.items(&Span::whole(name, text))?;
        self.loading.pop();
        self.loaded.insert(identity, defs.clone());
        Ok(defs)
    }

    fn items(&mut self, source: &Span) -> Result<Vec<Named>, Diagnostic> {
        let identity = self.loading.last().map(|(identity, _)| identity.clone()).unwrap_or_default();
        let (items, in_prelude) = (syntax::parse_file(source)?, self.in_prelude);
        self.files.push(SourceFile { name: source.file_name().into(), identity, text: source.text().into() });
        let mut visible: HashMap<_, _> =
            if in_prelude { HashMap::new() } else { PRELUDE.iter().cloned().collect() };
        let (mut defs, mut seen) = (Vec::new(), HashSet::new());
        for (position, item) in items.iter().enumerate() {
            let is_rule = matches!(item, Item::Rule(_));
            let context = Context { visible: &visible, later: &items[position + 1..], in_prelude, is_rule };
            let mut new = Vec::new();
            match item {
                Item::Def(def) => {
                    let checked = infer::infer(def, &context)?;
                    self.declarations
                        .extend(def.is_operator.then(|| elaborate::declaration(&checked)).flatten());
                    new.push((def.name.clone(), Arc::new(checked)));
                }
                Item::Rule(rule) => self.rules.push(elaborate::rule(&infer::infer(rule, &context)?)?),
                Item::Strategy(strategy) => self.strategies.push(strategy.clone()),
                Item::Sketch(sketch) => self.sketches.push(sketch.clone()),
                Item::Import(path, span) => {
                    let folder = Path::new(source.file_name()).parent().unwrap_or(Path::new(""));
                    new = self.file(&folder.join(path), Some(span))?;
                }
            }
            // A second import of a file must not undo what has shadowed its definitions since.
            new.retain(|(_, def)| seen.insert(Arc::as_ptr(def)));
            visible.extend(new.iter().cloned());
            defs.extend(new);
        }
        Ok(defs)
    }
}

/// The text of a file without its byte order mark, or why it has none.
fn read(path: &Path) -> Result<String, String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(limits::FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| error.to_string())?;
    if bytes.len() as u64 > limits::FILE_BYTES {
        return Err(format!("it is larger than {} MiB", limits::FILE_BYTES >> 20));
    }
    if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [1..0x7f, 0, 1..0x7f, 0, ..] | [0, 1..0x7f, 0, 1..0x7f, ..] =
        bytes[..]
    {
        return Err("it is in UTF-16; save it as UTF-8".into());
    }
    if bytes.starts_with("\u{feff}".as_bytes()) {
        bytes.drain(..3);
    }
    String::from_utf8(bytes).map_err(|error| {
        let line = error.as_bytes()[..error.utf8_error().valid_up_to()].split(|byte| *byte == b'\n').count();
        format!("line {line} is not UTF-8 text; save the file as UTF-8")
    })
}
