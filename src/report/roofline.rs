//! The chart of a kernel under the machine's roofs.

use super::plot::{Axis, Plot};
use super::probes::{Bandwidth, Roofline};
use super::{Work, counted, significant};

pub fn section(roofline: &Roofline, work: Work) -> String {
    let peak = roofline.flops_per_second / 1e9;
    let flops = work.flops.filter(|flops| *flops > 0.0 && work.bytes > 0.0);
    let kernel = flops.map(|flops| (flops / work.bytes, flops / work.seconds / 1e9));
    let ridge = |bandwidth: &Bandwidth| roofline.flops_per_second / bandwidth.bytes_per_second;
    let (intensity, rate) = kernel.unwrap_or((ridge(&roofline.own), peak));
    let slowest = roofline.large.as_ref().unwrap_or(&roofline.own);
    let left = (ridge(&roofline.own) / 32.0).min(intensity / 4.0);
    let right = (ridge(slowest) * 16.0).max(intensity * 4.0);
    let bottom = (peak * left / ridge(slowest) / 2.0).min(rate / 4.0);
    let mut plot = Plot::new(
        Axis::logarithmic("float operations per byte of input and output", left, right),
        Axis::logarithmic("GFLOP/s", bottom, peak.max(rate) * 2.5),
    );
    let mut legend =
        vec![format!("<li class=\"roof\">{} GFLOP/s in {}</li>", significant(peak), roofline.element)];
    for (bandwidth, class) in [(Some(&roofline.own), "roof"), (roofline.large.as_ref(), "lower-roof")] {
        let Some(bandwidth) = bandwidth else { continue };
        plot.line(class, &[(left, peak * left / ridge(bandwidth)), (ridge(bandwidth), peak), (right, peak)]);
        let (speed, size) = (significant(bandwidth.bytes_per_second / 1e9), readable_bytes(bandwidth.bytes));
        legend.push(format!("<li class=\"{class}\">{speed} GB/s over {size}</li>"));
    }
    if let Some(point) = kernel {
        let text = format!("{} GFLOP/s", significant(rate));
        plot.dot("kernel", point, 6.0, &format!("{text} at {} per byte", significant(intensity)));
        plot.label(point, &text);
    }
    let whereabouts = match (kernel, work.flops) {
        (Some(_), _) => "The dot is the kernel.",
        (None, Some(_)) => "The kernel does no float arithmetic, so only the bandwidth bounds it here.",
        (None, None) => "The kernel has a <code>while</code>, so its operations cannot be counted.",
    };
    let dashed = if roofline.large.is_some() { ", and the dashed one for far more" } else { "" };
    format!(
        "<section><h2>This machine's roofline</h2>{}<ul class=\"legend\">{}</ul><p>{whereabouts} The roofs \
         were measured on {}: the solid slope is for about as much data as the kernel has{dashed}.</p>\
         </section>",
        plot.svg("The roofline"),
        legend.concat(),
        counted(roofline.threads, "thread"),
    )
}

fn readable_bytes(bytes: f64) -> String {
    let (unit, scale) = if bytes >= 1e6 { ("MB", 1e6) } else { ("kB", 1e3) };
    format!("{} {unit}", significant(bytes / scale))
}
