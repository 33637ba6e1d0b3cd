//! `risec equiv`

use rewrite::egraph::Proof;
use rewrite::{Context, Rule};
use rise::{Diagnostic, Program, Tensor};
use risec::Result;
use risec::data::literal::display;
use strategies::explore::{Counterexample, Verdict, compare, proof_file};

use super::explore::SearchOptions;
use super::output;

#[derive(clap::Args)]
pub struct Equiv {
    #[command(flatten)]
    search: SearchOptions,
    /// A definition of FILE
    a: String,
    /// Another, with the same sizes and parameters in the same order
    b: String,
}

impl Equiv {
    /// It succeeds only with a proof.
    pub fn execute(&self) -> Result<()> {
        let Self { search, a, b } = self;
        let module = risec::load(&search.file)?;
        let (first, second) = (module.program(Some(a))?, module.program(Some(b))?);
        let (rules, sizes) = (Rule::all_checked(&module)?, search.sizes(&first)?);
        let error = match compare([&first, &second], &rules, search.limits(), search.floats(), &sizes)? {
            Verdict::Equal(proof, both) => {
                return self.report(&proof, &both, &Context::new(&both, search.floats(), &sizes));
            }
            Verdict::Different(counterexample) => difference([&first, &second], &counterexample),
            Verdict::Unknown(stop, trials) => {
                Diagnostic::new(format!("cannot tell whether `{a}` and `{b}` are equal"))
                    .note(format!("the search for a proof ended because {stop}"))
                    .note(format!("they agree on {trials} random inputs"))
                    .help("a `rule` in the file can supply a missing step")
            }
        };
        Err(error.into())
    }

    fn report(&self, proof: &Proof, program: &Program, context: &Context) -> Result<()> {
        let file = proof_file(proof, program, context)?;
        self.search
            .write(&Vec::from_iter(self.search.proof.clone().map(|path| (path, file.into_bytes()))))?;
        output::print(|out| {
            writeln!(out, "`{}` and `{}` are equal", self.a, self.b)?;
            proof.steps.iter().try_for_each(|step| writeln!(out, "  {}", step.described()))
        })
    }
}

fn difference(
    programs: [&Program; 2],
    Counterexample { sizes, inputs, outputs }: &Counterexample,
) -> Diagnostic {
    let [first, second] = programs;
    let list = |tensors: &[Tensor]| {
        tensors.iter().map(|each| display(each).to_string()).collect::<Vec<_>>().join(", ")
    };
    let mut error = Diagnostic::new(format!("`{}` and `{}` differ", first.name, second.name));
    error =
        first.sizes.iter().fold(error, |error, size| error.note(format!("size {size} = {}", sizes[size])));
    let mut rest = inputs.as_slice();
    for param in &first.params {
        let own;
        (own, rest) = rest.split_at(param.ty.leaves().len());
        error = error.note(format!("input {} = {}", param.label(), list(own)));
    }
    programs
        .iter()
        .zip(outputs)
        .fold(error, |error, (each, own)| error.note(format!("`{}` gives {}", each.name, list(own))))
}
