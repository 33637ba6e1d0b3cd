//! What each scalar operation costs on a recent CPU, as the back end emits it.

use rise::{Op, ScalarType};

pub(super) struct Price {
    /// In float additions, of which a core starts two in a cycle.
    pub slots: f64,
    /// In cycles.
    pub latency: f64,
    /// Whether one instruction serves a whole vector.
    pub widens: bool,
}

/// `ty` is the type of the operands. `by_constant` says that the last one is a literal.
pub(super) fn price(op: Op, ty: ScalarType, by_constant: bool) -> Price {
    use Op::*;
    let (is_float, is_wide) = (ty.is_float(), ty.bytes() == 8);
    let (slots, latency, widens) = match op {
        Pow => (60.0, 60.0, false),
        Exp | Log | Tanh | Erf | Sin | Cos if is_wide => (40.0, 50.0, false),
        Exp => (17.0, 55.0, true),
        Log | Tanh => (24.0, 60.0, true),
        Erf | Sin | Cos => (32.0, 70.0, true),
        Rem if is_float => (60.0, 60.0, false),
        Div if is_float && by_constant => (1.0, 4.0, true),
        Div | Sqrt if is_float => (9.0, 14.0, true),
        Div | Rem if by_constant => (5.0, 10.0, !is_wide),
        Div | Rem => (16.0, 18.0, false),
        Mul if !is_float => (if is_wide || ty.bytes() == 1 { 4.0 } else { 1.0 }, 4.0, true),
        Add | Sub | Mul | Floor | Round if is_float => (1.0, 4.0, true),
        Cast(to) if is_float != to.is_float() => {
            (if is_float { 4.0 } else { 1.0 }, 5.0, !is_wide || is_float)
        }
        Bitcast(_) => (0.0, 0.0, true),
        _ if is_float => (1.0, 3.0, true),
        _ => (0.7, 1.0, true),
    };
    Price { slots, latency, widens }
}
