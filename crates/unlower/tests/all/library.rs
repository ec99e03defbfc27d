//! What the library's types promise without saying so.

use unlower::*;

#[test]
fn results_and_errors_may_go_to_other_threads() {
    fn is_shared<T: Send + Sync + 'static>() {}
    is_shared::<(WebGpuAnalysis, Campaign, CampaignProgress, Captured, Exported, Error)>();
    let analysis = analyze_bytes("module {}", &Options::default()).unwrap();
    let counts = std::thread::scope(|scope| scope.spawn(|| analysis.op_counts()).join().unwrap());
    assert_eq!(counts, std::thread::spawn(move || analysis.op_counts()).join().unwrap());
}
