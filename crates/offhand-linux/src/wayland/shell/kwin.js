// Runs inside KWin 5 or 6 for as long as offhand's service does. It reports the windows, is answered with the next
// order once there is one, carries that out, and reports again. offhand defines SERVICE above this text.

function all() {
    return workspace.stackingOrder || workspace.clientList().sort((a, b) => a.stackingOrder - b.stackingOrder);
}

function area(rect) {
    return {x: Math.round(rect.x), y: Math.round(rect.y), width: Math.round(rect.width), height: Math.round(rect.height)};
}

function isHere(window) {
    const onDesktop = window.onAllDesktops || (typeof workspace.currentDesktop === "number"
        ? window.desktop === workspace.currentDesktop
        : Array.from(window.desktops).some(desktop => desktop.id === workspace.currentDesktop.id));
    const activities = Array.from(window.activities || []);
    return onDesktop && (activities.length === 0 || activities.includes(workspace.currentActivity));
}

// A window that has closed stays for as long as it fades.
function isChrome(window) {
    return window.tooltip || window.specialWindow || window.deleted;
}

// Such as the menu of a title bar. The window under it stays active.
function isOwnMenu(window) {
    return window.pid < 0 && window.popupWindow && !isChrome(window) && !window.hidden;
}

function describe(window) {
    const whole = window.frameGeometry, room = workspace.clientArea(KWin.MaximizeArea, window);
    return {
        key: String(window.internalId),
        pid: Math.max(window.pid, 0),
        title: window.caption,
        app_id: String(window.resourceClass),
        sort: window.desktopWindow ? "wallpaper"
            : isChrome(window) ? "chrome" : window.popupWindow ? "popup" : "window",
        area: area(window.clientGeometry || whole),
        cover: area(whole),
        visible: !window.minimized && !window.hidden && isHere(window),
        active: !!window.active,
        minimized: !!window.minimized,
        maximized: whole.width >= room.width && whole.height >= room.height,
        pinned: !!window.keepAbove,
        modal: !!window.modal,
        parent: window.transientFor ? String(window.transientFor.internalId) : null,
    };
}

function obey(order) {
    const window = Array.from(all()).find(own => String(own.internalId) === order.key);
    if (!window) return;
    if (order.op === "focus") workspace["activeWindow" in workspace ? "activeWindow" : "activeClient"] = window;
    if (order.op === "close") window.closeWindow();
    if (order.op === "minimize") window.minimized = order.to;
    if (order.op === "maximize") window.setMaximize(order.to, order.to);
    if (order.op === "pin") window.keepAbove = order.to;
    if (order.op === "place") window.frameGeometry = order.to;
}

function report() {
    const effects = ["overview", "windowview", "desktopgrid"];
    const hasEffect = !!workspace.isEffectActive && effects.some(effect => workspace.isEffectActive(effect));
    const busy = hasEffect || Array.from(all()).some(isOwnMenu);
    const windows = Array.from(all()).map(describe);
    callDBus(SERVICE, "/", "offhand.KWin", "Report", JSON.stringify({windows, busy}), order => {
        obey(JSON.parse(order));
        report();
    });
}

report();
