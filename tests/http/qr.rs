//! QR codes, read back by a renderer and a decoder that share no code with the encoder.

use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::Tree;
use serde_json::json;

use crate::harness::Answer;
use crate::owner::{Owner, URL, path_of, text};

fn pixels(answer: &Answer) -> Pixmap {
    if answer.assert_status(200).header("Content-Type") == Some("image/png") {
        return Pixmap::decode_png(&answer.body).unwrap();
    }
    let tree = Tree::from_data(&answer.body, &Default::default(), &Default::default()).unwrap();
    let size = tree.size().to_int_size();
    let mut image = Pixmap::new(size.width(), size.height()).unwrap();
    resvg::render(&tree, Transform::identity(), &mut image.as_mut());
    image
}

fn scan(image: &Pixmap) -> String {
    let grey = |x, y| image.pixel(x as u32, y as u32).unwrap().green();
    let mut prepared = rqrr::PreparedImage::prepare_from_greyscale(
        image.width() as usize,
        image.height() as usize,
        grey,
    );
    prepared.detect_grids()[0].decode().unwrap().1
}

#[test]
fn a_code_in_either_format_has_its_size_and_colours_and_scans_to_the_marked_short_url() {
    let owner = Owner::shared();
    // The same images at every run.
    let domain = owner.domain(json!({ "host": "qr.example" }));
    for slug in ["menu".to_owned(), "지도".repeat(16)] {
        let link = owner.create(json!({ "domain": domain, "slug": slug }));
        for format in ["svg", "png"] {
            let query = format!("format={format}&size=501&foreground=%23102a60&background=FFF8E0");
            let image =
                pixels(&owner.request("GET", &format!("{}/qr?{query}", path_of(&link))).send());
            assert_eq!((image.width(), image.height()), (501, 501));
            let colours =
                || image.pixels().iter().map(|pixel| [pixel.red(), pixel.green(), pixel.blue()]);
            assert_eq!(
                (colours().min(), colours().max()),
                (Some([0x10, 0x2a, 0x60]), Some([0xff, 0xf8, 0xe0]))
            );
            assert_eq!(scan(&image), format!("{}?qr=1", text(&link["short_url"])));
        }
        owner.to("GET", &link, "?qr=1").send().assert_redirect(URL);
    }
}

#[test]
fn a_code_that_would_not_scan_is_refused() {
    let owner = Owner::shared();
    let path = path_of(&owner.create(json!({})));
    for (query, field) in [
        ("size=40", "size"),
        ("size=2049", "size"),
        ("foreground=eeeeee", "foreground"),
        ("background=%22%3E%3Cb%3E1", "background"),
        ("format=gif", "format"),
    ] {
        owner
            .request("GET", &format!("{path}/qr?{query}"))
            .send()
            .assert_problem(422, "invalid")
            .assert_field(field);
    }
    assert_eq!(
        pixels(&owner.request("GET", &format!("{path}/qr?format=png&size=2048")).send()).width(),
        2048
    );
}
