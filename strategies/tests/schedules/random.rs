//! Random directives on random programs: each is refused with a reason, or keeps the result.
//!
//! `RISEC_SEEDS=5000..9000` runs other seeds, and `RISEC_SEEDS=17` repeats one.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};

use strategies::random::{Case, forms};

use crate::support::check_result;

const SEEDS: u64 = 1000;

#[test]
fn random_schedules_keep_the_result() {
    let number = |text: &str| text.parse::<u64>().expect("RISEC_SEEDS is a seed or a range, such as 0..300");
    let seeds = std::env::var("RISEC_SEEDS").map_or(0..SEEDS, |text| match text.split_once("..") {
        Some((start, end)) => number(start)..number(end),
        None => number(&text)..number(&text) + 1,
    });
    // How often each form was accepted, and how often it was tried.
    let mut counts: BTreeMap<&str, [usize; 2]> = forms().map(|form| (form, [0, 0])).collect();
    let mut failed = Vec::new();
    for seed in seeds.clone() {
        println!("trying seed {seed}");
        let mut case = Case::new(seed);
        if let Err(fault) =
            catch_unwind(AssertUnwindSafe(|| check(&mut case))).unwrap_or(Err("a panic".into()))
        {
            eprintln!("{case}\nFAULT in seed {seed}: {fault}\n");
            failed.push(seed);
        }
        for step in &case.steps {
            let [accepted, tried] = counts.get_mut(step.form).expect("every form is listed");
            (*accepted, *tried) = (*accepted + usize::from(step.refusal.is_none()), *tried + 1);
        }
    }
    counts.iter().for_each(|(form, [accepted, tried])| println!("{accepted:5} of {tried:5}  {form}"));
    assert!(failed.is_empty(), "these seeds fail: {failed:?}");

    if seeds.count() as u64 >= SEEDS {
        let [accepted, tried] = [0, 1].map(|which| counts.values().map(|count| count[which]).sum::<usize>());
        assert!(2 * accepted >= tried, "only {accepted} of {tried} directives were accepted");
        counts.retain(|_, [accepted, _]| *accepted == 0);
        assert!(counts.is_empty(), "these never fired: {:?}", counts.keys());
    }
}

fn check(case: &mut Case) -> Result<(), String> {
    let expected = case.program.interpret(&case.sizes, &case.inputs)?;
    let scheduled = case.schedule().map_err(|error| error.to_string())?;
    for refusal in case.steps.iter().filter_map(|step| step.refusal.as_ref()).map(ToString::to_string) {
        let has_reason = refusal.contains("does not apply: ") || refusal.contains("has no effect");
        if refusal.contains("exchanges") {
            return Err(format!("a directive went on until its limit:\n{refusal}"));
        }
        if !has_reason || !refusal.contains("--strategy:1:") {
            return Err(format!("a refusal lacks its reason or its place:\n{refusal}"));
        }
    }
    check_result(&scheduled.program, &case.open_sizes(), &case.inputs, &expected)
        .map_err(|fault| format!("{fault}\n{}", scheduled.program))
}
