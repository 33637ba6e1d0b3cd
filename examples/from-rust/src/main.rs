include!(concat!(env!("OUT_DIR"), "/blur.rs"));

fn main() {
    let (h, w) = (2, 3);
    let image: Vec<f32> = (0..(h + 2) * (w + 2)).map(|pixel| pixel as f32).collect();
    let mut blurred = vec![0.0; h * w];
    blur(&image, &mut blurred, h, w).unwrap();
    println!("{blurred:?}");
    println!("{:?}", blur(&image[1..], &mut blurred, h, w));
}
