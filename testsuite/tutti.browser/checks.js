// Runs in the page that page.exp creates.
const findAll = selector => [...document.querySelectorAll(selector)];
const getText = selector => findAll(selector).map(element => element.textContent).join("\n");
const canvas = document.getElementById("timeline");
const MARKUP = "</scr" + "ipt><img src=x";

function hasColor(...color) {
    const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return data.some((_, index) => index % 4 === 0 && color.every((value, offset) => data[index + offset] === value));
}

const checks = {
    finding_has_line_and_advice: () => /<b>&amp;\.c:4 main.*load imbalance.*schedule\(dynamic\)/.test(getText("#findings summary")),
    source_is_marked: () => /^ +4 +#pragma omp parallel for/m.test(getText("#findings .marked")),
    user_text_is_not_markup: () => findAll("img").length === 0 && document.title.startsWith("tutti profile") &&
        getText("#command").includes(MARKUP) && getText("#findings .marked").includes(MARKUP),
    timeline_has_work_and_waits: () => hasColor(0x5b, 0x9b, 0xd5) && hasColor(0xb9, 0xbe, 0xc6),
    pointer_names_event() {
        const {left, top, width} = canvas.getBoundingClientRect();
        for (let x = 0; x < width && !getText("#pointed").startsWith("barrier wait"); x += 5)
            canvas.dispatchEvent(new PointerEvent("pointermove", {clientX: left + x, clientY: top + 30}));
        return /^barrier wait, .*\.c:4 main$/.test(getText("#pointed"));
    },
    zoom_narrows_view() {
        const getLength = () => Number(canvas.dataset.view.split(" ")[1]);
        const length = getLength();
        document.getElementById("zoom-in").click();
        return getLength() === length / 2;
    },
    sweep_has_plots: () => findAll("#plots figure").length === 2 && findAll("#plots circle").length === 6,
    tables_have_rows: () => findAll("#threads tr").length === 3 && getText("#rows td").includes("parallel"),
};
for (const [name, check] of Object.entries(checks))
    document.body.append(`result ${name}: ${check()};`);
