// The page around a PDF's viewer, which can ask for the file as the tab did.
warden.define("pdf", {
  address: () => (document.contentType === "application/pdf" ? location.href : null),
  copy: (_args, run) => run.after(fileCopy(location.href, { redirect: "error", cache: "force-cache" })),
});
