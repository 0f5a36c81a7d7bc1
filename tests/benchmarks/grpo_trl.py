"""TRL's trainer, set up to do the same work as ours."""

import datasets
import huggingface_hub.constants
import peft
import transformers
import trl


def trl_trainer(model, tokenizer, task, settings, cluster, reward, folder, **more):
    huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY = True  # TRL would report each trainer that is made.
    config = trl.GRPOConfig(
        output_dir=str(folder / "trl"),
        use_cpu=cluster.device.type == "cpu",
        # TRL turns both on by default, and is then far slower on a CPU.
        bf16=cluster.bf16,
        activation_checkpointing=False,
        disable_dropout=True,
        per_device_train_batch_size=settings.batch * settings.group,
        num_generations=settings.group,
        num_iterations=settings.updates,
        max_completion_length=task.max_tokens,
        max_steps=settings.steps * settings.updates,
        temperature=settings.temperature,
        loss_type=settings.loss,
        scale_rewards="none" if settings.loss == "dr_grpo" else "group",
        beta=settings.kl,
        use_bias_correction_kl=not settings.plain_kl,
        epsilon=settings.clip,
        epsilon_high=settings.ratio_bounds[1] - 1,
        learning_rate=settings.learning_rate,
        lr_scheduler_type="constant",
        optim="adamw_torch_fused",
        max_grad_norm=settings.max_grad_norm,
        report_to="none",
        save_strategy="no",
        logging_strategy="no",
        disable_tqdm=True,
        **more,
    )
    config._n_gpu = min(config.n_gpu, 1)  # Or it would spread one process over all the GPUs.
    prompts = datasets.Dataset.from_list([{"prompt": each.prompt} for each in task.train])
    adapter = None
    if rank := settings.lora_rank:
        adapter = peft.LoraConfig(
            task_type="CAUSAL_LM", r=rank, lora_alpha=settings.lora_alpha, target_modules="all-linear"
        )
    trainer = trl.GRPOTrainer(model, reward, config, prompts, processing_class=tokenizer, peft_config=adapter)
    trainer.remove_callback(transformers.PrinterCallback)
    return trainer
