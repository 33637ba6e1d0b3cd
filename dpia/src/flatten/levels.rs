//! Loops over the levels of a GPU, as one thread sees them: each index follows from the thread's number.

use std::collections::{BTreeSet, HashMap, HashSet};

use rise::{Level, Loop, Mode, Nat, Symbol};

use super::access::all_hold;
use super::spaces::Sliced;
use super::{Flattener, Scope, branch, uniform};
use crate::flat::{Expr, Stmt};
use crate::gpu::{Limits, nesting};
use crate::{Comm, Exp, Place, Result};

/// A workgroup of the kernel that is being made.
pub(super) struct Workgroup {
    pub limits: Limits,
    pub threads: i64,
    /// Its number in the grid, and a thread's number in it.
    pub number: Symbol,
    pub thread: Symbol,
    /// The value of each index of a GPU loop, and what is not negative in the threads that run that loop.
    pub indices: HashMap<Symbol, (Nat, Vec<Nat>)>,
    /// The variables that a team's threads do not share.
    pub private: HashSet<Symbol>,
    /// Those that have asked for local memory.
    pub local: HashSet<Symbol>,
    /// The levels whose code stores to each leaf of a variable.
    pub writers: HashMap<(Symbol, usize), BTreeSet<Level>>,
    pub sliced: Vec<Sliced>,
}

/// The threads that run the command at hand together.
#[derive(Clone)]
pub(super) struct Team {
    pub level: Level,
    /// Further loops of this level have `count` iterations in all, of which the team runs this one.
    position: Nat,
    count: Nat,
    /// What is not negative in the threads that are here.
    active: Vec<Nat>,
}

impl Team {
    /// The only thread of a kernel.
    pub fn single() -> Self {
        Self { level: Level::Grid, position: 0.into(), count: 1.into(), active: Vec::new() }
    }
}

impl Workgroup {
    pub fn new(threads: i64, limits: Limits) -> Self {
        let [number, thread] = ["workgroup", "thread"].map(Symbol::fresh);
        let (indices, private, local, writers, sliced) = Default::default();
        Self { limits, threads, number, thread, indices, private, local, writers, sliced }
    }

    /// The threads in a team of this level.
    pub fn width(&self, level: Level) -> i64 {
        match level {
            Level::Workgroup => self.threads,
            Level::Warp => Level::WARP_THREADS,
            Level::Grid | Level::Thread => 1,
        }
    }
}

impl Flattener {
    pub(super) fn group(&mut self) -> &mut Workgroup {
        self.workgroup.as_mut().expect("a kernel is being made")
    }

    pub(super) fn gpu_loop(
        &mut self,
        over: &Loop,
        level: Level,
        body: &Comm,
        scope: &Scope,
    ) -> Result<Vec<Stmt>> {
        let count = over.extent() * nesting::iterations(body, level);
        if let Some(team) = scope.team.as_ref().filter(|team| team.level == level) {
            return self.own_iteration(over, team.clone(), &count, body, scope);
        }
        let group = self.group();
        let (number, thread) = (Nat::var(&group.number), Nat::var(&group.thread));
        let active = scope.team.as_ref().map_or(Vec::new(), |team| team.active.clone());
        let Some(outer) = &scope.team else {
            let team = match level {
                Level::Grid => {
                    let all = count.div_ceil(&group.threads.into()) * group.threads;
                    Team { level, position: number * group.threads + thread, count: all, active }
                }
                _ => Team { level, position: number, count: count.clone(), active },
            };
            return self.own_iteration(over, team, &count, body, scope);
        };
        let (around, width) = (group.width(outer.level), group.width(level));
        let has_own_barriers = level != Level::Warp || group.limits.has_warp_barriers;
        let (member, members) = (scope.facts.simplify(&(thread % around)) / width, Nat::from(around / width));
        let mut team = Team { level, position: member, count: members.clone(), active };
        let statements = if scope.facts.proves_le(&count, &members) {
            self.own_iteration(over, team, &count, body, scope)?
        } else {
            let (index, end) = (Symbol::fresh("round"), count.div_ceil(&members));
            (team.position, team.count) = (Nat::var(&index) * &members + &team.position, &end * members);
            let body = self.own_iteration(over, team, &count, body, scope)?;
            vec![Stmt::For { index, start: 0.into(), end, mode: Mode::Sequential, body }]
        };
        if has_own_barriers { Ok(statements) } else { uniform::with_workgroup_barriers(statements, over) }
    }

    /// The iteration that falls to the team, if one does. The loop and those that continue it have `count`.
    fn own_iteration(
        &mut self,
        over: &Loop,
        mut team: Team,
        count: &Nat,
        body: &Comm,
        scope: &Scope,
    ) -> Result<Vec<Stmt>> {
        let inner = nesting::iterations(body, team.level);
        // The second condition follows from the first, and spares the division its special cases.
        let needed =
            (team.count != *count).then(|| count - 1 - &team.position).into_iter().chain([&inner - 1]);
        let guard = scope.facts.undecided(&needed.collect::<Vec<_>>());
        let Some(guard) = guard.filter(|_| !count.is(0)) else { return Ok(Vec::new()) };
        team.active.extend(guard.clone());

        let (name, value) = (Symbol::fresh(over.name()), &team.position / &inner);
        self.group().indices.insert(name.clone(), (value.clone(), team.active.clone()));
        self.indices.insert(over.var.symbol.clone(), Nat::var(&name));
        let team = Team { position: &team.position % &inner, count: inner, ..team };
        let scope =
            Scope { team: Some(team), ..scope.with_guard(&[over.extent() - 1 - Nat::var(&name)], true) };
        let mut body = self.comm(body, &scope)?;
        if !body.is_empty() {
            body.insert(0, Stmt::Let { name, value: Expr::Index(value) });
        }
        Ok(if guard.is_empty() { body } else { branch(all_hold(&guard), body, Vec::new()) })
    }

    /// An assignment. To a shared variable, only the team's first thread makes it.
    pub(super) fn team_store(&mut self, place: &Place, value: &Exp, team: &Team, scope: &Scope) -> Vec<Stmt> {
        let (store, place) = (self.store(place, value, scope), self.slots.resolve(place));
        let group = self.group();
        let leaf = (place.root.symbol.clone(), place.locate(Vec::new()).leaf);
        group.writers.entry(leaf).or_default().insert(team.level);
        let member = scope.facts.simplify(&(Nat::var(&group.thread) % group.width(team.level)));
        match member.is(0) || group.private.contains(&place.root.symbol) {
            true => store,
            false => branch(Expr::NotNegative(-&member), store, Vec::new()),
        }
    }
}
