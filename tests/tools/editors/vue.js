import { createApp, reactive } from "vue/dist/vue.esm-browser.prod.js";

const state = reactive({ name: "old", lazy: "", agreed: false, size: "s" });
const template = `<input id=name v-model="state.name"><input id=lazy v-model.lazy="state.lazy">
  <input id=agreed type=checkbox v-model="state.agreed"><select id=size v-model="state.size"><option>s</option><option>m</option></select>`;
createApp({ setup: () => ({ state }), template }).mount("main");
window.state = () => state;
