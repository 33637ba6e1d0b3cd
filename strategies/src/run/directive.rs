//! Applying one directive, and saying why it cannot be applied.

use rewrite::outline::{Item, Kind, all_items, outline};
use rewrite::{Context, Refusal};
use rise::{Diagnostic, Term};

use super::{Outcome, Runner, focus, keeps_marks_valid};
use crate::directives::{Call, Directive, Param};
use crate::elevate::Stop;
use crate::plan::{Arguments, NameKind, Plan};

impl Runner<'_> {
    pub(super) fn directive(
        &mut self,
        plan: &Plan,
        directive: &Directive,
        arguments: &Arguments,
        term: &Term,
        context: &Context,
    ) -> Outcome {
        let refusal = |reason: &str| {
            Diagnostic::new(format!("`{}` does not apply: {reason}", arguments.text)).at(&plan.span)
        };
        if !term.ty().is_data() {
            return Err(Stop::Fail(refusal("the term is a function")));
        }
        let term = self.lower(term, context);
        let items = outline(&term);
        let mut arguments = arguments.clone();
        if directive.params.contains(&Param::Here) {
            let first = items.last().filter(|item| item.as_loop().is_some());
            let first = first.ok_or_else(|| Stop::Fail(refusal("there is no loop here")))?;
            arguments.names.push((first.name.clone(), NameKind::Loop));
        }
        for (name, kind) in &arguments.names {
            self.check_name(name, &[*kind], &items, &refusal)?;
        }

        let inputs = crate::inputs_in_loop_form(self.program);

        let with_names = |error: Diagnostic| {
            Stop::Fail(error.note(self.listing(&[NameKind::Loop, NameKind::Stage], &items)))
        };
        let apply = |term: &Term, context: &Context| {
            let new = (directive.rule)(&Call {
                term,
                arguments: &arguments,
                inputs: &inputs,
                context,
                machine: &self.settings.machine,
            })?;
            let new = rewrite::simplify(&new, context);
            keeps_marks_valid(term, &new).map(|()| new)
        };
        let new = focus::on_named_stages(&term, &items, &arguments.names, context, &apply)
            .map_or_else(|| apply(&term, context), Ok);
        let new = new.map_err(|Refusal(reason)| with_names(refusal(&reason)))?;
        if new == term {
            return Err(with_names(
                Diagnostic::new(format!("`{}` has no effect", arguments.text)).at(&plan.span),
            ));
        }
        self.lowered = Some(new.clone());
        self.record(&arguments.text, &new, true).map(|()| new)
    }

    /// Outside a search, a name that the program does not have is a mistake, which `try` must not hide.
    pub(super) fn check_name(
        &self,
        name: &str,
        kinds: &[NameKind],
        items: &[Item],
        refusal: &dyn Fn(&str) -> Diagnostic,
    ) -> Outcome<()> {
        let names: Vec<String> = kinds.iter().flat_map(|kind| self.names(*kind, items)).collect();
        if names.iter().any(|known| known == name) {
            return Ok(());
        }
        let nouns: Vec<&str> = kinds.iter().map(|kind| noun(*kind)).collect();
        let error = refusal(&format!("there is no {} `{name}`", nouns.join(" or ")))
            .suggest(name, &names)
            .note(self.listing(kinds, items));
        Err(if self.searches == 0 { Stop::Error(error) } else { Stop::Fail(error) })
    }

    fn listing(&self, kinds: &[NameKind], items: &[Item]) -> String {
        let line = |kind: &NameKind| match self.names(*kind, items).as_slice() {
            [] => format!("there are no {}s", noun(*kind)),
            names => format!("the {}s are {}", noun(*kind), names.join(", ")),
        };
        kinds.iter().map(line).collect::<Vec<_>>().join("; ")
    }

    fn names(&self, kind: NameKind, items: &[Item]) -> Vec<String> {
        let inputs = self
            .program
            .params
            .iter()
            .filter(|input| kind == NameKind::Array && input.ty.as_array().is_some());
        let fits = |item: &&Item| match &item.kind {
            Kind::Stage { ty, .. } => {
                kind == NameKind::Stage || (kind == NameKind::Array && ty.as_array().is_some())
            }
            _ => kind == NameKind::Loop,
        };
        let mut names: Vec<String> = inputs.map(|input| input.label().into()).collect();
        for item in all_items(items).into_iter().filter(fits) {
            if !names.contains(&item.name) {
                names.push(item.name.clone());
            }
        }
        names
    }
}

fn noun(kind: NameKind) -> &'static str {
    match kind {
        NameKind::Loop => "loop",
        NameKind::Stage => "stage",
        NameKind::Array => "array",
    }
}
