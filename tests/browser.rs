//! The report in Chromium.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use spincheck::reports::Record;

use crate::equipment::skip;

/// What a page is like on a phone, under a colour scheme. A chart's file is loaded beside it.
const PROBE: &str = r#"<iframe src="report.html" style="width: 360px; border: 0"></iframe><img src="CHART"><pre></pre>
<script>
onload = () => {
  const [page, all] = [frames[0].document, selector => [...frames[0].document.querySelectorAll(selector)]];
  const lightness = colour => colour.match(/[\d.]+/g).slice(0, 3).reduce((sum, part) => sum + part / 765, 0);
  document.querySelector("pre").textContent = JSON.stringify({
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    fetched: frames[0].performance.getEntriesByType("resource").length + all("script, [src], link").length,
    brokenLinks: all("a").filter(link => !page.getElementById(link.hash.slice(1))).length,
    linksToDetail: all("td a").length > 0,
    chartsShow: all("figure > svg").every(chart => chart.getBoundingClientRect().height > 10) && document.images[0].naturalWidth > 0,
    lightText: all("td, p").every(text => lightness(getComputedStyle(text).color) > 0.5),
    darkText: all("td, p").every(text => lightness(getComputedStyle(text).color) < 0.5),
  });
};
</script>"#;

fn probe(folder: &Path, is_dark: bool) -> std::io::Result<Value> {
    let chart = fs::read_dir(folder.join("charts"))?.next().unwrap()?.file_name();
    fs::write(folder.join("probe.html"), PROBE.replace("CHART", &format!("charts/{}", chart.display())))?;
    let mut chromium = Command::new("chromium");
    chromium.args(["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--no-first-run"]);
    chromium
        .args(["--allow-file-access-from-files", "--dump-dom"])
        .arg(format!("--user-data-dir={}", folder.join("profile").display()));
    chromium
        .arg(format!("--blink-settings=preferredColorScheme={}", u8::from(!is_dark)))
        .arg(folder.join("probe.html"));
    let page = String::from_utf8(chromium.output()?.stdout).unwrap();
    let found = page.split_once("<pre>").and_then(|(_, rest)| rest.split_once("</pre>"));
    Ok(serde_json::from_str(found.unwrap_or_else(|| panic!("{page}")).0).unwrap())
}

#[test]
fn the_report_fits_a_phone_in_light_and_dark_and_needs_no_network() {
    if Command::new("chromium").arg("--version").output().is_err() {
        return skip("the report in a browser", "chromium is not on the path");
    }
    let results = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../results/h100/quick/record.json"));
    let mut record = Record::parse(&fs::read_to_string(results).unwrap()).unwrap();
    record.timings[0].case.device = format!("<script>{}</script>", "x".repeat(200));
    let folder = tempfile::tempdir().unwrap();
    spincheck::reports::Folder::prepare(folder.path()).unwrap().save(&record).unwrap();
    for is_dark in [false, true] {
        let expected = json!({ "overflow": 0, "fetched": 0, "brokenLinks": 0, "linksToDetail": true, "chartsShow": true, "lightText": is_dark, "darkText": !is_dark });
        assert_eq!(probe(folder.path(), is_dark).unwrap(), expected);
    }
}
